"""Runs one asset's body on one partition, with only what the asset declared."""

import asyncio
from dataclasses import dataclass
from typing import Any

from selfsuite_dagster.assets.freshness import Freshness, Receipts
from selfsuite_dagster.assets.logs import Logs
from selfsuite_dagster.assets.step import Inputs, Step, T
from selfsuite_dagster.llm.client import Client
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.resources.ground_truth import BoundaryViolation, ScopedTruth
from selfsuite_dagster.storage.receipt import Address, Fingerprint, Log, Partition, Receipt
from selfsuite_dagster.storage.store import Store


async def compute(
    address: Address, fingerprint: Fingerprint, receipts: Receipts, freshness: Freshness, client: Client
) -> Receipt:
    graph, resources = freshness.graph, freshness.resources
    step, experiment, partition = graph.steps[address.asset], graph.experiment, address.partition
    models = {role: experiment.model_for(role, step.arm) for role in step.roles}
    model = Model(client, models).at(seed=step.seed(experiment), world=partition.world, repeat=partition.repeat)
    truth = freshness.truth(address)
    parents: dict[str, dict[Partition, Receipt | None]] = {key: {} for key in graph.parent_keys(step.key)}
    for parent in graph.parents(address):
        parents[parent.asset][parent.partition] = receipts.get(parent)
    logs = Logs(graph, resources, receipts) if step.reads_logs else None

    inputs = _Declared(experiment, resources.worlds, partition, model, step.key, parents, resources.store, truth, logs)
    value = await step.body(inputs)

    log = Log(calls=tuple(sorted(model.calls)), labels=truth.log() if truth else None)
    place = "-".join(str(part) for part in partition if part is not None)
    files = {
        path.replace("{partition}", place): data.encode() if isinstance(data, str) else data
        for path, data in step.files(value).items()
    }
    return await asyncio.to_thread(resources.store.save, address, fingerprint, value, log, files)


@dataclass(frozen=True)
class _Declared(Inputs):
    _key: str
    _parents: dict[str, dict[Partition, Receipt | None]]
    _store: Store
    _truth: ScopedTruth | None
    _logs: Logs | None

    def read(self, parent: Step[T]) -> T:
        (value,) = self.read_all(parent).values()
        return value

    def read_all(self, parent: Step[T]) -> dict[Partition, T]:
        receipts = self._receipts(parent).items()
        return {partition: self._store.load(each.content, parent.output) for partition, each in receipts if each}

    def unfinished(self, parent: Step[Any]) -> list[Partition]:
        return [partition for partition, receipt in self._receipts(parent).items() if receipt is None]

    @property
    def truth(self) -> ScopedTruth:
        if self._truth is None:
            raise BoundaryViolation(f"{self._key} reached for ground truth without declaring it")
        return self._truth

    @property
    def logs(self) -> Logs:
        if self._logs is None:
            raise BoundaryViolation(f"{self._key} reached for the logs without declaring them")
        return self._logs

    def _receipts(self, parent: Step[Any]) -> dict[Partition, Receipt | None]:
        if parent.key not in self._parents:
            raise BoundaryViolation(f"{self._key} reached for {parent.key}, which is not one of its parents")
        return self._parents[parent.key]
