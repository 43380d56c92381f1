"""The graph of an experiment's assets: their order, partitions and lineage."""

from collections.abc import Iterable, Iterator
from typing import Any

from selfsuite_dagster.assets.step import Step
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.records.labels import Regime, Scope, regime_of, scopes_of
from selfsuite_dagster.storage.receipt import Address, Partition


class Graph:
    def __init__(self, experiment: Experiment, roots: Iterable[Step[Any]]) -> None:
        self.experiment = experiment
        self.steps: dict[str, Step[Any]] = {}
        """By key, parents first."""
        self._worlds: dict[str, set[str]] = {}
        for root in roots:
            self._add(root, set())
        self.partitions = {key: self._partitions(step) for key, step in self.steps.items()}
        self.addresses = [Address(key, partition) for key in self.steps for partition in self.partitions[key]]

    def _add(self, step: Step[Any], needed_in: set[str]) -> None:
        worlds = needed_in | set(step.worlds)
        if step.key in self.steps and worlds <= self._worlds[step.key]:
            return
        for parent in step.parents:
            self._add(parent, set() if step.table else worlds)
        self.steps.setdefault(step.key, step)
        self._worlds.setdefault(step.key, set()).update(worlds)

    def _partitions(self, step: Step[Any]) -> list[Partition]:
        if step.grain == "experiment":
            return [Partition()]
        repeats = range(self.experiment.repeats) if step.grain == "repeat" else [None]
        worlds = [world for world in self.experiment.worlds if world in self._worlds[step.key]]
        return [Partition(world, repeat) for world in worlds for repeat in repeats]

    def parent_keys(self, key: str) -> list[str]:
        return list(dict.fromkeys(parent.key for parent in self.steps[key].parents))

    def parents(self, address: Address) -> list[Address]:
        """The partitions of its parents that agree with it in every dimension that both have."""
        world, repeat = address.partition
        parents = []
        for key in self.parent_keys(address.asset):
            grain = self.steps[key].grain
            if grain == "repeat" and repeat is not None:
                partitions = [address.partition] if world in self._worlds[key] else []
            else:
                partitions = [each for each in self.partitions[key] if world is None or each.world in (None, world)]
            parents += [Address(key, partition) for partition in partitions]
        return parents

    def lineage(self, addresses: Iterable[Address]) -> list[Address]:
        """These partitions and all that they rest on, parents first."""
        found: dict[Address, None] = {}

        def visit(address: Address) -> None:
            if address not in found:
                for parent in self.parents(address):
                    visit(parent)
                found[address] = None

        for address in addresses:
            visit(address)
        return list(found)

    def addresses_of(self, key: str) -> list[Address]:
        return [Address(key, partition) for partition in self.partitions[key]]

    def ends(self) -> list[str]:
        """The assets that are wanted for their own sake, and not only because another one reads them."""
        return [key for key, step in self.steps.items() if step.worlds and not step.table]

    def label_paths(self, key: str) -> Iterator[tuple[Scope, tuple[str, ...]]]:
        """Each chain of assets from one that reads labels down to this one, with the scope that it reads."""
        step = self.steps[key]
        own = set(scopes_of(step.imported.regime)) if step.imported else set()
        own |= {step.labels.scope} if step.labels else set()
        own |= {"scored"} if step.reads_logs else set()
        yield from ((scope, (key,)) for scope in sorted(own))
        for parent in self.parent_keys(key):
            yield from ((scope, (*path, key)) for scope, path in self.label_paths(parent))

    def regime(self, key: str) -> Regime:
        return regime_of(scope for scope, _ in self.label_paths(key))
