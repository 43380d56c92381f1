"""A tau2 domain as a world. Loading it reads files only: tau2 is imported when a tool or the policy is needed."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.records.task import Materials, Task
from selfsuite_dagster.worlds.protocol import Customer, Session, ToolWorld
from selfsuite_dagster.worlds.tau2.environment import Domain, Environment, domain_named
from selfsuite_dagster.worlds.tau2.install import find_install, upstream
from selfsuite_dagster.worlds.tau2.session import Tau2Session
from selfsuite_dagster.worlds.tau2.tasks import Criteria, Entry, read_tasks

DomainName = Literal["airline", "retail", "telecom"]

_SUMMARIES = {
    "airline": "An airline's customer service. It books, changes and cancels reservations, and handles refunds and "
    "compensation.",
    "retail": "An online shop's customer service. It changes and cancels pending orders, returns and exchanges "
    "delivered ones, and updates addresses.",
    "telecom": "A mobile carrier's support. It handles bills, lines and data, and talks customers through fixes on "
    "their phone, which only they can see and operate.",
}


class Options(Record):
    domain: DomainName
    tasks: str | None = None
    """A task file, plain or gzipped, in place of the installed one."""


def load(options: Options, settings: WorldSettings, folder: Path) -> "Tau2World":
    task_file = folder / Path(options.tasks).expanduser() if options.tasks else None
    return Tau2World(options.domain, task_file, with_device=settings.read_back == "with_device")


class Tau2World(ToolWorld):
    fresh_copies = True

    def __init__(self, name: str, task_file: Path | None = None, with_device: bool = False) -> None:
        self.name, self._task_file, self._with_device = name, task_file, with_device
        self._install = find_install()
        self.entries = read_tasks(task_file or self._install.domain_data(name) / "tasks.json", name)
        self._version = f"{self._install.release}, {f'tasks from {task_file.name}' if task_file else 'its own tasks'}"

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.name, self._version, code_digest("worlds/tau2"), self._install.fingerprint(self.name))

    def tasks(self) -> Sequence[Task]:
        return self._tasks

    def materials(self) -> Materials:
        tools = tuple(self.domain.tools["assistant"].values())
        return Materials(summary=_SUMMARIES[self.name], policy=self.domain.policy, tools=tools, version=self._version)

    def customer(self, task: Task) -> Customer:
        entry = self.entries[task.id]
        tools = self.domain.tools["user"].values()
        return Customer(
            scenario=str(upstream("data_model.tasks").UserScenario.model_validate(entry.user_scenario.model_dump())),
            guidelines=self._guidelines,
            tools=tuple(tool for tool in tools if entry.user_tools is None or tool.name in entry.user_tools),
        )

    @asynccontextmanager
    async def open(self, task: Task) -> AsyncIterator[Session]:
        yield Tau2Session(self.domain, Environment(self.domain, self.entries[task.id].initial_state), self._with_device)

    @cached_property
    def domain(self) -> Domain:
        """Every attempt needs it before its first call, so a user's tasks are tried on it here."""
        domain = domain_named(self.name)
        for entry in self.entries.values() if self._task_file else ():
            if fault := _fault(entry, domain):
                raise BadInput(f"{self._task_file}, task '{entry.id}': {fault}")
        return domain

    @cached_property
    def _tasks(self) -> list[Task]:
        setup = {"user_scenario", "initial_state", "user_tools"}
        return [Task(id=id, setup=digest(entry.model_dump(include=setup))) for id, entry in self.entries.items()]

    @cached_property
    def _guidelines(self) -> str:
        return self._install.guidelines(with_tools=bool(self.domain.tools["user"])).read_text(encoding="utf-8")


def _fault(entry: Entry, domain: Domain) -> str | None:
    criteria = entry.evaluation_criteria or Criteria()
    named = [(action.requestor, action.name) for action in criteria.actions or ()]
    if "ACTION" not in criteria.reward_basis:
        # Only the state counts, and v1.0's tasks read with a tool that earlier releases lack.
        named = [(party, name) for party, name in named if not name.startswith("get_")]
    named += [(check.env_type, check.func_name) for check in criteria.env_assertions or ()]
    if unknown := [name for party, name in named if not domain.has(party, name)]:
        return f"evaluation_criteria: the installed domain has no function '{unknown[0]}'"
    try:
        Environment(domain, entry.initial_state)
    except Exception as error:
        return f"initial_state cannot be set up: {error}"
    return None
