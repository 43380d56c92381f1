"""One real request as a world, and the attempts at it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from pydantic import JsonValue

from selfsuite_dagster.agents.once import play_once
from selfsuite_dagster.agents.player import Player
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.production.contents import Manifest
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.task import Materials, Task
from selfsuite_dagster.worlds.protocol import Session, ToolWorld
from selfsuite_dagster.worlds.python.session import open_session
from selfsuite_dagster.worlds.python.tools import Tools, TypedTool


@dataclass
class LiveWorld(ToolWorld):
    manifest: Manifest
    tools: Tools
    typed: Mapping[str, TypedTool]
    setup: JsonValue
    fresh_copies: bool = False

    @property
    def fingerprint(self) -> str:
        return digest(self.materials())

    def tasks(self) -> Sequence[Task]:
        return ()

    def materials(self) -> Materials:
        tools = tuple(typed.tool for typed in self.typed.values())
        return self.manifest.materials.model_copy(update={"tools": tools, "has_read_back": bool(self.tools.read)})

    def open(self, task: Task) -> AbstractAsyncContextManager[Session]:
        return open_session(self.tools, self.typed, self.setup, self.manifest.tool_timeout_seconds)


@dataclass(frozen=True)
class LiveAttempter:
    player: Player
    model: Model

    async def opening(self, task: Task) -> str:
        return task.instruction

    async def attempt(self, task: Task, number: int, guidance: str) -> Attempt:
        model, world = self.model.at(task=task.id, attempt=number), self.player.world
        if world.fresh_copies:
            return await self.player.play(task, guidance, model)
        return await play_once(self.player, task, guidance, model, digest(world.fingerprint, model.identity("agent")))

    def can_retry(self, task: Task, made: Sequence[Attempt]) -> bool:
        return not made[-1].irreversible
