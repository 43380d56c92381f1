"""What each partition depends on, and whether the store holds a result for exactly that."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from selfsuite_dagster.assets.graph import Graph
from selfsuite_dagster.assets.reasons import explain
from selfsuite_dagster.assets.step import Place, Step
from selfsuite_dagster.llm.model import identity
from selfsuite_dagster.llm.prompts import prompts_digest
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.sources import ASKING_CODE, code_digest
from selfsuite_dagster.resources.bundle import Resources
from selfsuite_dagster.resources.ground_truth import ScopedTruth
from selfsuite_dagster.storage.receipt import Address, Fingerprint, Receipt

Receipts = Mapping[Address, Receipt]
"""The partitions known to be up to date."""

_LABELLING_CODE = ("resources/ground_truth.py", "records/attempt.py")


@dataclass(frozen=True)
class Status:
    state: Literal["fresh", "stale", "missing"]
    reason: str = ""
    receipt: Receipt | None = None
    """A stored result for today's fingerprint. A stale partition can have one from an earlier version."""


class Freshness:
    def __init__(self, graph: Graph, resources: Resources) -> None:
        self.graph = graph
        self.resources = resources
        self._by_asset: dict[str, tuple[dict[str, Any], dict[str, str]]] = {}

    def survey(self, addresses: list[Address]) -> dict[Address, Status]:
        """The status of these partitions, which must come with their lineage, parents first."""
        statuses: dict[Address, Status] = {}
        receipts: dict[Address, Receipt] = {}
        for address in addresses:
            status = statuses[address] = self._status(address, receipts)
            if status.receipt:
                receipts[address] = status.receipt
        return statuses

    def _status(self, address: Address, receipts: Receipts) -> Status:
        store = self.resources.store
        wanted, current = self.fingerprint(address, receipts), store.current(address)
        stored = store.find(address, wanted) if self.can_compute(address, receipts) else None
        if current is None:
            return Status("missing", "stored, but not yet recorded" if stored else "not computed yet", stored)
        if current.fingerprint != wanted:
            return Status("stale", explain(current.fingerprint, wanted), stored)
        if stored != current:
            return Status("missing", "its stored file is damaged or deleted", stored)
        # A table over some of its parents is as fresh as it can be, but will change once the others finish.
        waiting = [parent for parent in self.graph.parents(address) if parent not in receipts]
        return Status("stale", f"{waiting[0]} is unfinished", stored) if waiting else Status("fresh", "", stored)

    def can_compute(self, address: Address, receipts: Receipts) -> bool:
        parents = self.graph.parents(address)
        return self.graph.steps[address.asset].table or all(parent in receipts for parent in parents)

    def place(self, address: Address) -> Place:
        return Place(self.graph.experiment, self.resources.worlds, address.partition)

    def truth(self, address: Address) -> ScopedTruth | None:
        if (access := self.graph.steps[address.asset].labels) is None:
            return None
        place = self.place(address)
        world = (place.source if access.scope == "source" else place).world_name
        return self.resources.ground_truth.scoped(world, access.scope, access.tasks(place))

    def fingerprint(self, address: Address, receipts: Receipts) -> Fingerprint:
        step = self.graph.steps[address.asset]
        if step.key not in self._by_asset:
            self._by_asset[step.key] = self._models(step), _code_and_prompts(step)
        models, sources = self._by_asset[step.key]
        if truth := self.truth(address):
            sources = {**sources, truth.source: truth.version}
        if step.reads_logs:
            logs = [receipts[each].log for each in self.graph.lineage(self.graph.parents(address)) if each in receipts]
            sources = {**sources, "the logs": digest(logs, self.resources.model.journal.mark())}
        parents: dict[str, dict[str, str | None]] = {}
        for parent in self.graph.parents(address):
            receipt = receipts.get(parent)
            parents.setdefault(parent.asset, {})[parent.partition.key or ""] = receipt.content if receipt else None
        seed = {"seed": step.seed(self.graph.experiment)} if step.roles else {}
        regime = {"regime": self.graph.regime(step.key)} if step.group == "deploy" else {}
        settings = to_jsonable_python({**seed, **step.settings(self.place(address)), **regime})
        return Fingerprint(settings=settings, models=models, sources=sources, parents=parents)

    def _models(self, step: Step[Any]) -> dict[str, Any]:
        models = {role: identity(self.graph.experiment.model_for(role, step.arm)) for role in step.roles}
        return dict(to_jsonable_python(models))


def _code_and_prompts(step: Step[Any]) -> dict[str, str]:
    code = (*step.code, *(ASKING_CODE if step.roles else ()), *(_LABELLING_CODE if step.labels else ()))
    sources = {f"the code in {name}": code_digest(name) for name in code}
    sources["its own code"] = digest([code_digest(inspect.getfile(part)) for part in (step.body, step.output)])
    folders = sorted({str(Path(name).parent) if Path(name).suffix else name for name in step.code})
    for role in step.roles:
        sources[f"the {role} prompts"] = digest([found for each in folders if (found := prompts_digest(role, each))])
    return sources
