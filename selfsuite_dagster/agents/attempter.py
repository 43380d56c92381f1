"""Make attempts at a world's tasks, each only once."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from selfsuite_dagster.agents.customer import SimulatedCustomer
from selfsuite_dagster.agents.player import Player
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import prompts_digest
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.records.task import Task
from selfsuite_dagster.worlds.protocol import ReplayWorld, ToolWorld, World


class Attempter(Protocol):
    async def opening(self, task: Task) -> str:
        """The instruction, or the customer's first message, which all attempts at a task in a repeat share."""

    async def attempt(self, task: Task, number: int, guidance: str) -> Attempt:
        """Attempts count from 0. Empty guidance is none."""

    def can_retry(self, task: Task, made: Sequence[Attempt]) -> bool: ...


def attempter_for(world: World, settings: WorldSettings, model: Model, folder: Path) -> Attempter:
    if isinstance(world, ReplayWorld):
        return _Replayed(world)
    if isinstance(world, ToolWorld):
        return _Live(Player(world, settings), model, digest(attempt_settings(world, settings, folder)))
    raise BadInput(f"A world of kind {settings.kind} runs programs, so it needs a search arm, not a tool-using agent.")


def attempt_settings(world: World, settings: WorldSettings, folder: Path) -> Mapping[str, object]:
    """All that attempts depend on, less the task, the guidance and the models."""
    if not isinstance(world, ToolWorld):
        return {"world": world.fingerprint}
    return {
        "world": world.fingerprint,
        "agent code": digest([code_digest(name) for name in ("agents", "worlds/read_back.py", "records/attempt.py")]),
        "agent prompt": prompts_digest("agent", "agents"),
        "customer prompt": prompts_digest("customer", "agents"),
        **settings.model_dump(include={"task_view", "read_back", "max_steps", "tool_timeout_seconds"}),
    }


class _Live:
    def __init__(self, player: Player, model: Model, fingerprint: str) -> None:
        self._player, self._model, self._fingerprint = player, model, fingerprint

    async def opening(self, task: Task) -> str:
        customer = self._player.world.customer(task)
        if customer is None:
            return task.instruction
        if self._player.settings.task_view == "scenario":
            return customer.scenario
        _, opening = await SimulatedCustomer(customer, self._model.at(task=task.id)).open()
        return opening.content

    async def attempt(self, task: Task, number: int, guidance: str) -> Attempt:
        model = self._model.at(task=task.id, attempt=number)
        customer = self._player.world.customer(task) and model.identity("customer")
        key = ["attempt", self._fingerprint, model.identity("agent"), customer, task, guidance]
        return await model.remember(key, Attempt, lambda model: self._player.play(task, guidance, model))

    def can_retry(self, task: Task, made: Sequence[Attempt]) -> bool:
        return not any(attempt.irreversible for attempt in made)


class _Replayed:
    """Trial n is attempt n, whatever the guidance."""

    def __init__(self, world: ReplayWorld) -> None:
        self._world = world

    async def opening(self, task: Task) -> str:
        if task.instruction:
            return task.instruction
        first = self._world.trials(task)[0]
        return next((message.content for message in first.visible if message.role == "user"), first.request)

    async def attempt(self, task: Task, number: int, guidance: str) -> Attempt:
        return self._world.trials(task)[number]

    def can_retry(self, task: Task, made: Sequence[Attempt]) -> bool:
        return len(made) < len(self._world.trials(task))
