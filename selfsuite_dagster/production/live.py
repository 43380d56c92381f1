"""One real request as a world."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from pydantic import JsonValue

from selfsuite_dagster.production.contents import Manifest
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
