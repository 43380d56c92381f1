"""Records the store's partitions in Dagster's history, with the lineage that Dagster itself would give them."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from selfsuite_dagster.analysis.costs import ArmCalls, models_of, tally
from selfsuite_dagster.analysis.notices import REHEARSAL
from selfsuite_dagster.assets.boundary import label_sources
from selfsuite_dagster.assets.graph import Graph
from selfsuite_dagster.assets.step import Markdown
from selfsuite_dagster.resources.bundle import Resources
from selfsuite_dagster.storage.receipt import Address, Log, Partition, Receipt

DATA_VERSION = "dagster/data_version"
MOST_ROWS = 200


def asset_key(key: str) -> dg.AssetKey:
    return dg.AssetKey.from_user_string(key)


def partition_key(partition: Partition) -> str | None:
    if partition.repeat is None or partition.world is None:
        return partition.world
    return dg.MultiPartitionKey({"world": partition.world, "repeat": str(partition.repeat)})


def metadata(address: Address, receipt: Receipt, graph: Graph, resources: Resources) -> dict[str, Any]:
    step, store = graph.steps[address.asset], resources.store
    shown = dict(step.show(store.load(receipt.content, step.output)))
    if graph.experiment.simulated:
        shown["notice"] = REHEARSAL
    for name, rows in list(shown.items()):
        if isinstance(rows, list) and len(rows) > MOST_ROWS:
            shown[f"{name}: rows not shown"] = len(rows) - MOST_ROWS
    if calls := store.load(receipt.log, Log).calls:
        shown |= _spend(calls, graph, resources)
    values = {name: metadata_value(value) for name, value in shown.items() if value not in (None, [])}
    folder = graph.experiment.local_folder
    return values | {path: dg.MetadataValue.path(folder / path) for path in list(receipt.files)[:3]}


def _spend(calls: Sequence[str], graph: Graph, resources: Resources) -> dict[str, int | float | str]:
    alone = {"": ArmCalls({"": set(calls)}, solved=None)}
    spend = tally(resources.model.journal.calls(calls), alone, models_of(graph.experiment)).shared
    return {name.replace("_", " "): "unknown" if value is None else value for name, value in spend}


def metadata_value(value: object) -> Any:
    if isinstance(value, Markdown):
        return dg.MetadataValue.md(str(value))
    if isinstance(value, list):
        columns = [dg.TableColumn(name) for name in value[0]]
        rows = [dg.TableRecord({name: _cell(cell) for name, cell in row.items()}) for row in value[:MOST_ROWS]]
        return dg.TableMetadataValue(rows, dg.TableSchema(columns))
    return value


def _cell(value: object) -> str | int | float | bool | None:
    return value if value is None or isinstance(value, str | int | float) else str(value)


class History:
    def __init__(self, instance: dg.DagsterInstance, graph: Graph, resources: Resources) -> None:
        self._instance, self._graph, self._resources = instance, graph, resources
        self._versions: dict[str, dict[str | None, str | None]] = {}

    def has(self, address: Address, receipt: Receipt) -> bool:
        if address.asset not in self._versions:
            self._versions[address.asset] = dict(self._recorded_versions(address))
        return self._versions[address.asset].get(address.partition.key) == receipt.content

    def materialization(self, address: Address, receipt: Receipt) -> dg.AssetMaterialization:
        """Its parents must be in the history already. The tags' names are Dagster's own, pinned by a test."""
        tags = {DATA_VERSION: receipt.content, "dagster/code_version": receipt.fingerprint.id}
        pointer = str(self._instance.event_log_storage.get_maximum_record_id() or 0)
        externals: dict[str, dict[str, str | None]] = {
            source: {} for source in label_sources(address.asset, self._graph, self._resources)
        }
        for parent, contents in (externals | receipt.fingerprint.parents).items():
            tags[f"dagster/input_data_version/{parent}"] = contents.get("") or "INITIAL"
            tags[f"dagster/input_event_pointer/{parent}"] = pointer
        return dg.AssetMaterialization(
            asset_key(address.asset),
            partition=partition_key(address.partition),
            metadata=metadata(address, receipt, self._graph, self._resources),
            tags=tags,
        )

    def _recorded_versions(self, address: Address) -> Iterator[tuple[str | None, str | None]]:
        key = asset_key(address.asset)
        if address.partition.key is None:
            event = self._instance.get_latest_materialization_event(key)
            if event and event.asset_materialization:
                yield None, (event.asset_materialization.tags or {}).get(DATA_VERSION)
            return
        materialized = dg.DagsterEventType.ASSET_MATERIALIZATION
        latest = self._instance.event_log_storage.get_latest_tags_by_partition(key, materialized, [DATA_VERSION])
        yield from ((partition, tags.get(DATA_VERSION)) for partition, tags in latest.items())
