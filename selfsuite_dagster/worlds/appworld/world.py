"""AppWorld as a world with one tool, which runs the agent's Python."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path

from pydantic import Field

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.records.task import Materials, Task, Tool
from selfsuite_dagster.worlds.appworld.installation import Installation, find_installation, folder_digest, read_json
from selfsuite_dagster.worlds.appworld.read_back import Api, Docs
from selfsuite_dagster.worlds.appworld.servers import Pool
from selfsuite_dagster.worlds.appworld.session import Interpreter
from selfsuite_dagster.worlds.protocol import Session, ToolWorld

SUMMARY = (
    "An assistant does a person's everyday digital tasks by writing Python against the APIs of their apps: "
    "shopping, email, phone, payments, shared expenses, music, notes, to-do lists and files."
)
RUN_CODE = Tool(
    name="run_code",
    description="Run Python in the task's interpreter and return what it prints, or its error.",
    parameters={"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]},
    writes=True,
)


class Options(Record):
    environment: Path
    """The virtual environment in which AppWorld is installed."""
    root: Path
    """The folder that holds AppWorld's `data`."""
    dataset: str = "test_normal"
    servers: int = Field(4, ge=1, le=256)
    """How many attempts run at once."""


class AppWorld(ToolWorld):
    fresh_copies = True
    max_steps = 100
    max_errors = 100  # code that raises is part of the work here, so only the step limit ends an attempt

    def __init__(self, installation: Installation, options: Options, code_seconds: int) -> None:
        self.installation, self._code_seconds = installation, code_seconds
        self._tasks = installation.tasks(options.dataset)
        self.interpreters = Pool(installation, options.servers)
        self.scorers = Pool(installation, 1)
        """Kept apart, so that no server that has run an agent's code ever holds ground truth."""

    @cached_property
    def fingerprint(self) -> str:
        data = [folder_digest(self.installation.data / name) for name in ("api_docs/standard", "base_dbs")]
        code = code_digest("worlds/appworld"), code_digest("worlds/appworld/policy.md")
        return digest(code, self.installation.version, data, self._code_seconds)

    def tasks(self) -> Sequence[Task]:
        return self._tasks

    def materials(self) -> Materials:
        policy = Path(__file__).with_name("policy.md").read_text(encoding="utf-8")
        version = f"appworld {self.installation.version}"
        return Materials(summary=SUMMARY, policy=policy, tools=(RUN_CODE,), version=version)

    @asynccontextmanager
    async def open(self, task: Task) -> AsyncIterator[Session]:
        async with self.interpreters.borrow() as server:
            session = Interpreter(server, task.id, self._docs, self._code_seconds)
            try:
                await session.ready()
                yield session
            finally:
                await session.close()

    async def close(self) -> None:
        await self.interpreters.close()
        await self.scorers.close()

    @cached_property
    def _docs(self) -> Docs:
        files = (self.installation.data / "api_docs/standard").glob("*.json")
        return {file.stem: read_json(file, dict[str, Api]) for file in files if file.stem != "admin"}


def load(options: Options, settings: WorldSettings, folder: Path) -> AppWorld:
    installation = find_installation(folder / options.environment.expanduser(), folder / options.root.expanduser())
    # AppWorld interrupts slow code itself and keeps the interpreter, if its limit comes before the tool's.
    return AppWorld(installation, options, code_seconds=max(1, int(settings.tool_timeout_seconds * 0.8)))
