"""A world of recorded transcripts. No agent runs: a task's trials are its attempts."""

import sqlite3
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.attempt import Attempt, Message
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.records.task import Materials, Task, Tool
from selfsuite_dagster.worlds.own.files import read_policy
from selfsuite_dagster.worlds.protocol import ReplayWorld, World
from selfsuite_dagster.worlds.recorded.index import TRIAL_ORDER, open_index, overview_of, trials_of
from selfsuite_dagster.worlds.recorded.messages import as_attempt


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class Options(Record):
    logs: Annotated[tuple[str, ...], BeforeValidator(_listed), Field(min_length=1)]
    """One file or several. A task's trials are taken in the order of the files."""
    policy: str | None = None
    """A text file. Default: the policy or the first system message in the logs."""
    summary: str = "An agent uses tools to do what a customer asks."
    read_tools: tuple[str, ...] = ("get_*", "list_*", "find_*", "search*", "read_*", "calculate", "think")
    """Logs do not say which tools write. Those that match none of these patterns count as writing."""
    success_threshold: float = 0.5


def load(options: Options, settings: WorldSettings, folder: Path) -> World:
    if settings.agent:
        raise BadInput("agent: no agent runs in a recorded world")
    files = [folder / Path(name).expanduser() for name in options.logs]
    if len({file.resolve() for file in files}) < len(files):
        raise BadInput("logs: a file is listed twice")
    policy = read_policy(folder / options.policy) if options.policy else None
    return RecordedWorld(options, open_index(files, folder / "runs" / ".logs"), policy)


class RecordedWorld(ReplayWorld):
    def __init__(self, options: Options, index: sqlite3.Connection, policy: str | None) -> None:
        self.options, self.index = options, index
        overview = overview_of(index)
        self._materials = Materials(
            summary=options.summary,
            policy=overview.policy if policy is None else policy,
            tools=tuple(self._tool(name, described) for name, described in sorted(overview.tools.items())),
            has_read_back=False,
        )

    @property
    def fingerprint(self) -> str:
        return digest(code_digest("worlds/recorded"), self._materials)

    def materials(self) -> Materials:
        return self._materials

    def tasks(self) -> Sequence[Task]:
        return self._tasks

    def trials(self, task: Task) -> Sequence[Attempt]:
        return [
            as_attempt(
                task.id, tuple(map(Message.model_validate, trial["messages"])), trial["ending"], self._materials
            ).model_copy(update={"end_state": {"trial": number}})
            for number, trial in enumerate(trials_of(self.index, task.id))
        ]

    @cached_property
    def _tasks(self) -> list[Task]:
        rows = self.index.execute(f"SELECT task, digest FROM trials ORDER BY task, {TRIAL_ORDER}")
        return [Task(id=id, setup=digest(list(trials))) for id, trials in groupby(rows, itemgetter(0))]

    def _tool(self, name: str, described: dict[str, Any]) -> Tool:
        return Tool(
            name=name,
            description=described.get("description") or "",
            parameters=described.get("parameters") or {},
            writes=not any(fnmatchcase(name, pattern) for pattern in self.options.read_tools),
        )
