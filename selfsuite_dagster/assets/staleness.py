"""The check that shows stale partitions on the lineage graph, which Dagster's own staleness does not."""

from collections.abc import Iterator, Mapping

import dagster as dg

from selfsuite_dagster.assets.freshness import Status
from selfsuite_dagster.assets.history import asset_key, metadata_value
from selfsuite_dagster.storage.receipt import Address

CHECK = "up_to_date"


def evaluations(statuses: Mapping[Address, Status]) -> Iterator[dg.AssetCheckEvaluation]:
    behind: dict[str, list[dict[str, str]]] = {address.asset: [] for address in statuses}
    for address, status in statuses.items():
        if status.state != "fresh":
            row = {"partition": address.partition.key or "", "state": status.state, "reason": status.reason}
            behind[address.asset].append(row)
    for key, rows in behind.items():
        yield dg.AssetCheckEvaluation(
            asset_key=asset_key(key),
            check_name=CHECK,
            passed=not rows,
            severity=dg.AssetCheckSeverity.WARN,
            description=f"{len(rows)} stale or missing: {rows[0]['reason']}" if rows else "Every partition is fresh.",
            metadata={"partitions": metadata_value(rows)} if rows else {},
        )


def changed_evaluations(
    instance: dg.DagsterInstance, statuses: Mapping[Address, Status]
) -> list[dg.AssetCheckEvaluation]:
    """Only the results that the history does not show yet."""
    results = {result.asset_check_key: result for result in evaluations(statuses)}
    latest = instance.event_log_storage.get_latest_asset_check_execution_by_key(list(results))
    shown = {key: getattr(record.evaluation, "description", None) for key, record in latest.items()}
    return [result for key, result in results.items() if shown.get(key) != result.description]
