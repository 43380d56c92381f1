"""An agent in the loop that the experiment ran, with memory that is saved after every task."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import orjson
from pydantic import JsonValue

from selfsuite_dagster.agents.attempter import LiveAttempter
from selfsuite_dagster.agents.own import OwnAgent
from selfsuite_dagster.agents.player import Player
from selfsuite_dagster.agents.react import ReAct
from selfsuite_dagster.deploy.loop import Loop
from selfsuite_dagster.deploy.memory import memory_of
from selfsuite_dagster.deploy.setup import Setup
from selfsuite_dagster.deploy.signal import experience_of
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.production.arguments import encoding
from selfsuite_dagster.production.contents import Contents, Manifest
from selfsuite_dagster.production.live import LiveWorld
from selfsuite_dagster.production.models import connected
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.deployment import TaskRun
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.memory import Lessons, Playbook
from selfsuite_dagster.records.suite import Suite
from selfsuite_dagster.records.task import Task
from selfsuite_dagster.records.verdict import Verdict
from selfsuite_dagster.suite.replies import NO_USABLE_REPLY
from selfsuite_dagster.worlds.own.worker import run_to_end
from selfsuite_dagster.worlds.python.tools import Tools

_MEMORIES: dict[str, type[Lessons] | type[Playbook]] = {"lessons": Lessons, "playbook": Playbook}


@dataclass(frozen=True)
class Result:
    run: TaskRun
    """Every attempt, with its verdict and feedback, and why one was kept."""

    @property
    def attempt(self) -> Attempt:
        return self.run.attempts[self.run.kept].attempt

    @property
    def verdict(self) -> Verdict | None:
        return self.run.attempts[self.run.kept].verdict

    @property
    def reply(self) -> str | None:
        """None if the agent was cut off before it answered."""
        return self.attempt.messages[-1].content if self.attempt.finished else None


class WrappedAgent:
    def __init__(
        self,
        contents: Contents,
        manifest: Manifest,
        suite: Suite | None,
        tools: Tools,
        agent: Callable[..., Any] | None,
        fresh_copies: bool,
        journal: str | Path,
        budget_usd: float | None,
    ) -> None:
        if not manifest.can_be_wrapped:
            raise BadInput(f"an arm with `gate: {manifest.arm.gate}` runs only in an experiment")
        self._contents, self._manifest, self._suite, self._journal = contents, manifest, suite, journal
        self._budget_usd = budget_usd
        self._world = LiveWorld(manifest, tools, tools.described(fresh_copies), None, fresh_copies)
        self._new_agent = partial(OwnAgent, agent) if agent else ReAct

    def solve(self, task: str, *, id: str | int, setup: JsonValue = None) -> Result:
        """`id` names the request. Asked again, even after a crash, it repeats no write and gives the same result."""
        return run_to_end(self.asolve(task, id=id, setup=setup))

    async def asolve(self, task: str, *, id: str | int, setup: JsonValue = None) -> Result:
        if not (isinstance(task, str) and task.strip()) or id in (None, ""):
            raise BadInput("a request needs an id, and one instruction as text. A conversation can only be judged")
        # A set would hash differently after a restart, and its request could then never resume.
        for argument, value in (("task", task), ("id", str(id)), ("setup", setup)):
            with encoding(argument):
                orjson.dumps(value, option=orjson.OPT_NON_STR_KEYS)
        request = Task(id=str(id), instruction=task, setup=digest(setup))
        name = digest("request", request.id)
        async with connected(self._manifest, self._journal, self._budget_usd) as model, model.client.journal.lock(name):
            if await model.client.journal.claim(name, digest(request)) != digest(request):
                raise BadInput(f"the id '{id}' was already used for another task or setup")
            return Result(await model.remember(name, TaskRun, partial(self._run, request, setup)))

    async def _run(self, task: Task, task_setup: JsonValue, model: Model) -> TaskRun:
        manifest, world = self._manifest, replace(self._world, setup=task_setup)
        limits = manifest.model_dump(include={"max_steps", "tool_timeout_seconds"})
        player = Player(world, WorldSettings(kind="python", **limits), self._new_agent)
        attempter = LiveAttempter(player, model, world.fingerprint)
        memory = await asyncio.to_thread(self._memory)
        setup = Setup(manifest.arm, world.materials(), attempter, model, self._suite, **memory)
        loop = Loop(setup)
        run = await loop.solve(task)
        if manifest.arm.learns:
            async with model.client.journal.lock("memory"):
                await self._save(setup, loop, run)
        return run

    def _memory(self) -> dict[str, Any]:
        """The memory as it is on disk now, under the name by which `Setup` takes it."""
        name = self._manifest.arm.memory
        return {name: self._contents.read(_MEMORIES[name])[0]} if name in _MEMORIES else {}

    async def _save(self, setup: Setup, loop: Loop, run: TaskRun) -> None:
        name = setup.arm.memory
        stored, provenance = await asyncio.to_thread(self._contents.read, _MEMORIES[name])
        learnt = getattr(loop, name)
        if stored != getattr(setup, name):  # Another request has saved meanwhile, and its lessons must stay.
            newer: dict[str, Any] = {name: stored}
            learnt = await _relearnt(replace(setup, **newer), run)
        await asyncio.to_thread(self._contents.write, learnt, provenance)


async def _relearnt(setup: Setup, run: TaskRun) -> Lessons | Playbook:
    memory = memory_of(setup)
    assert memory is not None
    if experience := await experience_of(setup, run.attempts, run.kept, run.lessons):
        with suppress(*NO_USABLE_REPLY):
            await memory.learn(experience, setup.model.at(task=run.task))
    return memory.record
