"""The helpdesk as a world."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.sources import files_digest
from selfsuite_dagster.records.task import Materials, Task
from selfsuite_dagster.worlds.helpdesk.generator import stories
from selfsuite_dagster.worlds.helpdesk.shop import Case, Shop
from selfsuite_dagster.worlds.helpdesk.task_file import Line, read_lines
from selfsuite_dagster.worlds.helpdesk.tools import run_tool, tools
from selfsuite_dagster.worlds.protocol import Customer, Session, ToolResult, ToolWorld
from selfsuite_dagster.worlds.read_back import read_back

_HERE = Path(__file__).parent
_SUMMARY = (
    "The support desk of Larkspur, an online shop for home and outdoor goods. Customers ask to cancel or redirect "
    "orders, to be refunded for items, and to be credited for late deliveries."
)


class Options(Record):
    tasks: str | None = None
    """A JSONL file of tasks, in place of the generated ones."""


def load(options: Options, settings: WorldSettings, folder: Path) -> "Helpdesk":
    return Helpdesk(folder / Path(options.tasks).expanduser() if options.tasks else None)


class Helpdesk(ToolWorld):
    fresh_copies = True
    max_steps = 60

    def __init__(self, task_file: Path | None = None) -> None:
        self.task_file = task_file
        self.cases: Mapping[str, Case] = (
            read_lines(task_file, Line) if task_file else {story.case.id: story.case for story in stories()}
        )
        self._policy = (_HERE / "policy.md").read_text(encoding="utf-8")

    @cached_property
    def fingerprint(self) -> str:
        return files_digest(*(_HERE / name for name in ("policy.md", "shop.py", "tools.py", "world.py")))

    def tasks(self) -> Sequence[Task]:
        return [
            Task(id=case.id, setup=digest(case.scenario, case.accounts, case.orders)) for case in self.cases.values()
        ]

    def materials(self) -> Materials:
        return Materials(summary=_SUMMARY, policy=self._policy, tools=tools())

    def customer(self, task: Task) -> Customer:
        return Customer(self.cases[task.id].scenario)

    def open(self, task: Task) -> AbstractAsyncContextManager[Session]:
        return nullcontext(_Desk(Shop(self.cases[task.id])))


class _Desk(Session):
    def __init__(self, shop: Shop) -> None:
        self._shop = shop

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        return run_tool(self._shop, name, arguments)

    async def read_back(self, messages: Sequence[Message]) -> str:
        return await read_back(messages, tools(), self.call)

    async def end_state(self) -> JsonValue:
        return self._shop.state()
