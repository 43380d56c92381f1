"""Make attempts at a world's tasks, each only once."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from selfsuite_dagster.agents.customer import SimulatedCustomer
from selfsuite_dagster.agents.once import play_once
from selfsuite_dagster.agents.own import load_agent
from selfsuite_dagster.agents.player import Player
from selfsuite_dagster.agents.react import ReAct
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import prompts_digest
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import ASKING_CODE, code_digest
from selfsuite_dagster.records.task import Task
from selfsuite_dagster.worlds.loading import object_digest
from selfsuite_dagster.worlds.protocol import ReplayWorld, ToolWorld, World

REAL_WRITES = "real_writes"
"""The log's folder. It lies beside the experiment file, so no new name, other store or deleted `runs/` loses it."""

_CODE = ("agents", "worlds/protocol.py", "worlds/read_back.py", "records/attempt.py", *ASKING_CODE)
_CHAT_READER = "worlds/recorded/messages.py"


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
        new_agent = load_agent(settings.agent, folder) if settings.agent else ReAct
        fingerprint = digest(attempt_settings(world, settings, folder))
        return LiveAttempter(Player(world, settings, new_agent), model, fingerprint, folder / REAL_WRITES)
    raise BadInput(f"A world of kind {settings.kind} runs programs, so it needs a search arm, not a tool-using agent.")


def attempt_settings(world: World, settings: WorldSettings, folder: Path) -> Mapping[str, object]:
    """All that attempts depend on, less the task, the guidance and the models."""
    code = digest([code_digest(name) for name in _CODE])
    if isinstance(world, ReplayWorld):
        return {"world": world.fingerprint, "agent code": code}
    if not isinstance(world, ToolWorld):
        return {"world": world.fingerprint}
    return {
        "world": world.fingerprint,
        "agent code": code,
        "own agent": settings.agent and digest(object_digest(settings.agent, folder), code_digest(_CHAT_READER)),
        "agent prompt": prompts_digest("agent", "agents"),
        "customer prompt": prompts_digest("customer", "agents"),
        **settings.model_dump(include={"task_view", "read_back", "max_steps", "tool_timeout_seconds"}),
    }


def writes_for_real(world: World) -> bool:
    return isinstance(world, ToolWorld) and not world.fresh_copies and any(t.writes for t in world.materials().tools)


class LiveAttempter:
    def __init__(self, player: Player, model: Model, fingerprint: str, real_writes: Path | None = None) -> None:
        self._player, self._model, self._fingerprint, self._real_writes = player, model, fingerprint, real_writes

    async def opening(self, task: Task) -> str:
        customer = self._player.world.customer(task)
        if (stated := self._player.stated(task)) or customer is None:
            return stated
        _, opening = await SimulatedCustomer(customer, self._model.at(task=task.id)).open()
        return opening.content

    async def attempt(self, task: Task, number: int, guidance: str) -> Attempt:
        customer = self._player.world.customer(task) and self._model.identity("customer")
        agent = digest(self._fingerprint, self._model.identity("agent"), customer, task)

        async def play(model: Model) -> Attempt:
            if not writes_for_real(self._player.world):
                return await self._player.play(task, guidance, model)
            return await play_once(self._player, task, guidance, model, agent, self._real_writes)

        return await self._model.at(task=task.id, attempt=number).remember([agent, guidance], Attempt, play)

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
