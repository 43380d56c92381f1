"""Plays episodes with a program. A batch moves in lockstep in one worker, so timing never changes a result."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar
from weakref import WeakKeyDictionary

from pydantic import JsonValue

from selfsuite_dagster.evolution.abridging import abridged
from selfsuite_dagster.evolution.sandbox.process import Program, ProgramFailed, start_worker
from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.llm.errors import ContextOverflow, UnusableReply
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template, prompts_digest
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.sources import ASKING_CODE, code_digest
from selfsuite_dagster.worlds.programs import Episode, InvalidAction

T = TypeVar("T")
R = TypeVar("R")

BATCH_SIZE = 100
BATCHES_AT_ONCE = 32
_LONGEST_STALL_SECONDS = 0.005
_slots: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


@dataclass
class Player:
    """One episode, and the model calls that its program is allowed."""

    episode: Episode
    model: Model
    template: Template
    asks_allowed: int
    steps: list[dict[str, JsonValue]] = field(default_factory=list)
    _asked: Counter[str] = field(default_factory=Counter)

    def step(self, action: JsonValue) -> None:
        self.steps.append({"observation": self.episode.observation, "action": action})
        self.episode.step(action)

    def count(self, prompt: str) -> None:
        self._asked[prompt] += 1
        if self._asked.total() > self.asks_allowed:
            raise InvalidAction(f"It may call `ask` {self.asks_allowed} times in an episode, and called it more often.")

    async def ask(self, prompt: str) -> str:
        try:
            return await self.model.at(count=self._asked[prompt]).write(self.template.render(text=prompt))
        except (ContextOverflow, UnusableReply):
            return ""


def asking(role: Role, model: Model) -> str:
    """A hash of all that lies between a program's `ask` and the reply."""
    return digest(model.identity(role), prompts_digest(role, "evolution"), [code_digest(name) for name in ASKING_CODE])


async def play(program: Program, players: Sequence[Player]) -> None:
    """Play every episode to its end, or raise ProgramFailed."""
    requests = [(index, player.episode.observation) for index, player in enumerate(players)]
    try:
        async with start_worker(program, len(players)) as worker:
            while requests:
                replies = await worker.exchange(requests)
                turns = [(index, *reply) for (index, _), reply in zip(requests, replies, strict=True)]
                requests = await _respond(players, turns)
    except ProgramFailed as failure:
        if failure.episode is None or failure.episode not in range(len(players)):
            raise
        seen = abridged(players[failure.episode].episode.observation)
        raise ProgramFailed(f"{failure}\nIt had been given: {seen}") from None


async def _respond(
    players: Sequence[Player], turns: Sequence[tuple[int, str, JsonValue]]
) -> list[tuple[int, JsonValue]]:
    observations, questions = [], {}
    pause_at = time.monotonic() + _LONGEST_STALL_SECONDS
    for index, kind, value in turns:
        player = players[index]
        try:
            if kind == "ask":
                questions[index] = str(value)
                player.count(questions[index])
                continue
            player.step(value)
        except InvalidAction as error:
            raise ProgramFailed(str(error), index) from None
        if not player.episode.done:
            observations.append((index, player.episode.observation))
        if time.monotonic() > pause_at:
            await asyncio.sleep(0)
            pause_at = time.monotonic() + _LONGEST_STALL_SECONDS
    answers = await together(players[index].ask(prompt) for index, prompt in questions.items())
    return [*observations, *zip(questions, answers, strict=True)]


async def in_batches(items: Sequence[T], work: Callable[[Sequence[T]], Awaitable[list[R]]]) -> list[R]:
    """Do the work on fixed batches, a few at a time. Of several program failures, the earliest batch's is raised."""
    slots = _slots.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(BATCHES_AT_ONCE))

    async def in_slot(batch: Sequence[T]) -> list[R] | ProgramFailed:
        async with slots:
            try:
                return await work(batch)
            except ProgramFailed as failure:
                return failure

    results: list[R] = []
    for result in await together(in_slot(items[at : at + BATCH_SIZE]) for at in range(0, len(items), BATCH_SIZE)):
        if isinstance(result, ProgramFailed):
            raise result
        results += result
    return results


async def sparing_the_rest(
    batch: Sequence[T], work: Callable[[Sequence[T]], Awaitable[list[R]]], failed: Callable[[T, ProgramFailed], R]
) -> list[R]:
    """For a program that can no longer be rejected: a failure counts against the item that caused it alone."""
    try:
        return await work(batch)
    except ProgramFailed as failure:
        if len(batch) == 1:
            return [failed(batch[0], failure)]
    half = len(batch) // 2
    return [*await sparing_the_rest(batch[:half], work, failed), *await sparing_the_rest(batch[half:], work, failed)]
