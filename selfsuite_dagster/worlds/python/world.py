"""A world whose tools are the user's Python functions."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.records.task import Materials, Task
from selfsuite_dagster.worlds.loading import load_object, object_digest
from selfsuite_dagster.worlds.own.world import OwnOptions, OwnWorld
from selfsuite_dagster.worlds.protocol import Session, World
from selfsuite_dagster.worlds.python.session import open_session, takes_setup
from selfsuite_dagster.worlds.python.tools import Tools


class Options(OwnOptions):
    tools: str
    """`module:attribute` of a `Tools`."""


def load(options: Options, settings: WorldSettings, folder: Path) -> World:
    return PythonWorld(options, folder, settings.tool_timeout_seconds)


class PythonWorld(OwnWorld):
    def __init__(self, options: Options, folder: Path, seconds: float) -> None:
        tools = load_object(options.tools, folder)
        if not isinstance(tools, Tools):
            raise BadInput(f"tools: {options.tools} must be a selfsuite_dagster.Tools, not a {type(tools).__name__}")
        own_code = object_digest(options.tools, folder, without=options.truth)
        super().__init__(options, folder, digest(code_digest("worlds/python"), own_code))
        self._tools, self._typed, self._seconds = tools, tools.described(options.fresh_copies), seconds
        self.fresh_copies = options.fresh_copies or not tools.write  # Tools that only read change nothing real.
        self._last_state: object = None
        with_setup = next((task for task in self.written.values() if task.setup is not None), None)
        if with_setup and not (tools.state and takes_setup(tools.state, with_setup.setup)):
            raise BadInput(f"the task '{with_setup.id}' has a `setup`, so `state=` must be a function that takes it")

    def materials(self) -> Materials:
        return self.materials_with([typed.tool for typed in self._typed.values()])

    @asynccontextmanager
    async def open(self, task: Task) -> AsyncIterator[Session]:
        async with open_session(self._tools, self._typed, self.written[task.id].setup, self._seconds) as session:
            if self.fresh_copies and self._tools.write:
                self._refuse_shared(session.state)
            yield session

    def _refuse_shared(self, state: object) -> None:
        """As with `state=lambda: DATABASE`, where each attempt would be scored on the others' writes too."""
        if state is self._last_state and not isinstance(state, str | int | float | tuple | None):
            raise BadInput(
                f"fresh_copies: `state` gave two attempts the same {type(state).__name__}, so they would see each "
                "other's writes. Make a new one on each call, for instance with copy.deepcopy."
            )
        self._last_state = state
