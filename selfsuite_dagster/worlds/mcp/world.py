"""A world whose tools are an MCP server's. Each attempt gets a server of its own."""

import asyncio
import os
import shlex
import shutil
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import orjson
from pydantic import BeforeValidator, Field, JsonValue, PositiveInt

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import BadInput, SelfsuiteError
from selfsuite_dagster.records.sources import code_digest, files_digest
from selfsuite_dagster.records.task import Materials, Task, Tool
from selfsuite_dagster.worlds.extras import require_extra
from selfsuite_dagster.worlds.loading import script_digest
from selfsuite_dagster.worlds.own.worker import run_to_end
from selfsuite_dagster.worlds.own.world import OwnOptions, OwnWorld
from selfsuite_dagster.worlds.protocol import Session, World

START_SECONDS = 60
_CODE = (".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".jar")


def _words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else value


class Options(OwnOptions):
    command: Annotated[tuple[str, ...], BeforeValidator(_words), Field(min_length=1)]
    """Run without a shell, in the experiment's folder. `python` is the one that runs the experiment."""
    pass_env: tuple[str, ...] = ()
    """The names of the environment variables that the server may see."""
    watch: tuple[str, ...] = ()
    """Further files of the server, an edit of which makes attempts stale."""
    max_servers: PositiveInt = 8


def load(options: Options, settings: WorldSettings, folder: Path) -> World:
    require_extra("mcp", "mcp")
    if unset := [name for name in options.pass_env if name not in os.environ]:
        raise BadInput(f"pass_env: the variable {unset[0]} is not set")
    if missing := [name for name in options.watch if not (folder / name).is_file()]:
        raise BadInput(f"watch: there is no file {folder / missing[0]}")
    return McpWorld(options, folder)


class McpWorld(OwnWorld):
    def __init__(self, options: Options, folder: Path) -> None:
        code = [*_code_digests(options.command, folder), files_digest(*(folder / name for name in options.watch))]
        super().__init__(options, folder, digest(code_digest("worlds/mcp"), options.command, options.pass_env, code))
        self._command = [_program(options.command[0], folder), *options.command[1:]]
        self._env = {name: os.environ[name] for name in options.pass_env}
        self._max_servers = options.max_servers
        self._places = asyncio.Semaphore(self._max_servers)

    def materials(self) -> Materials:
        return self.materials_with(self._tools)

    @asynccontextmanager
    async def open(self, task: Task) -> AsyncIterator[Session]:
        async with self._places, self._server(self.written[task.id].setup) as server:
            yield server

    async def close(self) -> None:
        self._places = asyncio.Semaphore(self._max_servers)  # The old one belongs to an event loop that is ending.

    @cached_property
    def _tools(self) -> Sequence[Tool]:
        async def listed() -> Sequence[Tool]:
            async with self._server(next(iter(self.written.values())).setup) as server:
                tools: Sequence[Tool] = server.tools
            return tools

        try:
            tools = run_to_end(listed())
        except SelfsuiteError as error:
            raise BadInput(str(error)) from error
        if not tools:
            raise BadInput(f"The MCP server `{shlex.join(self._command)}` lists no tools.")
        return tools

    def _server(self, setup: JsonValue) -> Any:
        from selfsuite_dagster.worlds.mcp.server import started

        env = self._env | ({} if setup is None else {"SELFSUITE_SETUP": orjson.dumps(setup).decode()})
        return started(self._command, env, self.folder, START_SECONDS)


def _program(name: str, folder: Path) -> str:
    if found := sys.executable if name == "python" else shutil.which(folder / name if "/" in name else name):
        return str(found)
    raise BadInput(f"command: there is no program '{name}'")


def _code_digests(command: Sequence[str], folder: Path) -> Iterator[str]:
    """The code that the command names. Not its other files: a database among them changes as the agent works."""
    for before, word in pairwise(["", *command]):
        module = folder / word.replace(".", "/")
        for path in [Path(f"{module}.py"), module / "__main__.py"] if before == "-m" else [folder / word]:
            if path.suffix == ".py" and path.is_file():
                yield script_digest(path)
            elif path.suffix in _CODE and path.is_file():
                yield files_digest(path)
