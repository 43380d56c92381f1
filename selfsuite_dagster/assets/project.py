"""An experiment with its graph and resources: what every command and every Dagster definition works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from selfsuite_dagster.assets.build import build_graph
from selfsuite_dagster.assets.freshness import Freshness, Status
from selfsuite_dagster.assets.graph import Graph
from selfsuite_dagster.assets.keys import scores_key
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.file import load_experiment
from selfsuite_dagster.experiment.validation import suggestion
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.labels import Provenance
from selfsuite_dagster.resources.bundle import Resources
from selfsuite_dagster.storage.receipt import Address, Log, Partition


@dataclass(frozen=True)
class Project:
    graph: Graph
    resources: Resources

    @classmethod
    def open(cls, path: Path) -> "Project":
        experiment = load_experiment(path)
        return cls(build_graph(experiment), Resources.of(experiment))

    @property
    def experiment(self) -> Experiment:
        return self.graph.experiment

    @property
    def freshness(self) -> Freshness:
        return Freshness(self.graph, self.resources)

    def status(self) -> dict[Address, Status]:
        return self.freshness.survey(self.graph.addresses)

    def current(self, key: str, partition: Partition = Partition()) -> Any:  # noqa: B008
        """The content last recorded for a partition, stale or not. None if there is none."""
        receipt = self.resources.store.current(Address(key, partition))
        return receipt and self.resources.store.load(receipt.content, self.graph.steps[key].output)

    def provenance(self, key: str, partition: Partition) -> Provenance:
        """The regime of a partition's current content, and the tasks whose labels went into it."""
        store, tasks = self.resources.store, set[str]()
        for address in self.graph.lineage([Address(key, partition)]):
            if imported := self.graph.steps[address.asset].imported:
                tasks.update(imported.labelled_tasks)
            if (receipt := store.current(address)) and (labels := store.load(receipt.log, Log).labels):
                tasks.update(labels.reads)
        return Provenance(regime=self.graph.regime(key), labelled_tasks=tuple(sorted(tasks)))

    def select(
        self, arms: Sequence[str] = (), worlds: Sequence[str] = (), repeats: Sequence[int] = ()
    ) -> list[Address]:
        """What these arms need in these worlds and repeats, and the tables. An empty choice is all."""
        experiment, graph = self.experiment, self.graph
        known = {"arm": list(experiment.arms), "world": list(experiment.worlds), "repeat": range(experiment.repeats)}
        for kind, chosen in (("arm", arms), ("world", worlds), ("repeat", repeats)):
            if unknown := [name for name in chosen if name not in known[kind]]:
                raise BadInput(f"there is no {kind} '{unknown[0]}'. {suggestion(unknown[0], map(str, known[kind]))}")
        ends = [scores_key(arm) for arm in arms] or graph.ends()
        chosen_ends = [
            address
            for key in ends
            for address in graph.addresses_of(key)
            if (not worlds or address.partition.world in worlds)
            and (not repeats or address.partition.repeat in (None, *repeats))
        ]
        return [*graph.lineage(chosen_ends), *(each for each in graph.addresses if graph.steps[each.asset].table)]
