"""A world made of a user's files. Only its tools differ between the kinds."""

from collections.abc import Sequence
from pathlib import Path

from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.records.task import Materials, Task, Tool
from selfsuite_dagster.worlds.own.files import read_policy, read_tasks
from selfsuite_dagster.worlds.protocol import Customer, ToolWorld


class OwnOptions(Record):
    policy: str
    """A text file."""
    tasks: str
    """A JSONL or CSV file."""
    summary: str = "An agent uses tools to do what a customer asks."
    truth: str | None = None
    """`module:attribute` of `check(attempt, truth)`, which gives a bool or a reward."""
    success_threshold: float = 0.5
    fresh_copies: bool = False
    """Declares that every attempt starts from the same state and changes nothing real."""


class OwnWorld(ToolWorld):
    def __init__(self, options: OwnOptions, folder: Path, tools_digest: str) -> None:
        self.options, self.folder = options, folder
        self.fresh_copies = options.fresh_copies
        self.written = {task.id: task for task, _ in read_tasks(folder / options.tasks)}
        self._policy = read_policy(folder / options.policy)
        self._tools_digest = tools_digest

    @property
    def fingerprint(self) -> str:
        code = code_digest("worlds/own")
        return digest(code, self._tools_digest, self._policy, self.options.summary, self.fresh_copies)

    def tasks(self) -> Sequence[Task]:
        return [
            Task(id=task.id, instruction=task.instruction, setup=digest(task.scenario, task.setup))
            for task in self.written.values()
        ]

    def customer(self, task: Task) -> Customer | None:
        scenario = self.written[task.id].scenario
        return Customer(scenario) if scenario else None

    def materials_with(self, tools: Sequence[Tool]) -> Materials:
        can_read = any(not tool.writes for tool in tools)
        return Materials(summary=self.options.summary, policy=self._policy, tools=tuple(tools), has_read_back=can_read)
