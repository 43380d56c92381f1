"""Each step as an ordinary Dagster asset, whose partitions can be materialised from the UI."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from selfsuite_dagster.assets.boundary import label_sources
from selfsuite_dagster.assets.history import asset_key, metadata
from selfsuite_dagster.assets.job import RESOURCE_KEYS, project_in
from selfsuite_dagster.assets.preflight import check_models
from selfsuite_dagster.assets.progress import Progress
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.assets.refresh import Refresh
from selfsuite_dagster.assets.staleness import CHECK, evaluations
from selfsuite_dagster.storage.receipt import Address, Partition, Receipt

MOST_PARENTS_NAMED = 20
LABEL_SOURCES = {
    "ground_truth": "Each world's own rewards. Every path from here to a deployment sets that arm's regime.",
    "expert_labels": "Your expert's verdicts on the onboarding attempts, entered with `selfsuite label`.",
    "pinned_labels": "The labels that a pinned file says went into it.",
}


def dagster_assets(project: Project) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    experiment, graph = project.experiment, project.graph
    worlds = dg.StaticPartitionsDefinition(list(experiment.worlds))
    repeats = dg.StaticPartitionsDefinition([str(repeat) for repeat in range(experiment.repeats)])
    by_grain: dict[str, dg.PartitionsDefinition[Any]] = {
        "world": worlds,
        "repeat": dg.MultiPartitionsDefinition({"world": worlds, "repeat": repeats}),
    }
    read = {source for key in graph.steps for source in label_sources(key, graph, project.resources)}
    externals = [
        dg.AssetSpec(source, description=description, group_name="labels", partitions_def=worlds)
        for source, description in LABEL_SOURCES.items()
        if source in read
    ]
    return [*externals, *(_asset(project, key, by_grain.get(step.grain)) for key, step in graph.steps.items())]


def _asset(project: Project, key: str, partitions: dg.PartitionsDefinition[Any] | None) -> dg.AssetsDefinition:
    graph, step = project.graph, project.graph.steps[key]
    regime = graph.regime(key)
    is_result = step.group in ("scoring", "analysis")

    @dg.asset(
        key=asset_key(key),
        description=step.description,
        group_name=step.group,
        partitions_def=partitions,
        deps=[asset_key(each) for each in (*graph.parent_keys(key), *label_sources(key, graph, project.resources))],
        tags={"regime": "offline" if is_result else regime.replace("+", "_and_")},
        kinds=None if is_result else {regime.replace("+", "_and_")},
        required_resource_keys=RESOURCE_KEYS,
    )
    def materialize(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        address = Address(key, Partition.from_key(context.partition_key if partitions else None))
        if address.partition not in graph.partitions[key]:
            return dg.MaterializeResult(
                metadata={"note": "No arm needs this here."}, data_version=dg.DataVersion("unused")
            )
        running = project_in(context, graph)
        receipt = _bring_up_to_date(context, running, address)
        shown = metadata(address, receipt, graph, running.resources)
        return dg.MaterializeResult(metadata=shown, data_version=dg.DataVersion(receipt.content))

    return materialize


def _bring_up_to_date(context: dg.AssetExecutionContext, project: Project, address: Address) -> Receipt:
    statuses = project.freshness.survey(project.graph.lineage([address]))
    behind = [parent for parent in project.graph.parents(address) if statuses[parent].receipt is None]
    lines = "".join(
        f"\n- {each} is {statuses[each].state}: {statuses[each].reason}" for each in behind[:MOST_PARENTS_NAMED]
    )
    if behind and not project.graph.steps[address.asset].table:
        raise dg.Failure(f"{address} needs its parents first. Materialise them, or launch refresh_stale.{lines}")
    if behind:
        context.log.warning(f"{address} leaves out {len(behind)} parents that are not up to date.{lines}")
    if statuses[address].receipt is None:
        check_models(project, [address])
    refresh = Refresh(project.freshness, [address])
    (outcome,) = [outcome for outcome in refresh.outcomes() if outcome.address == address]
    if outcome.receipt is None:
        cause = outcome.error or refresh.stopped
        raise dg.Failure(f"{address}: {Progress.cause(cause) if cause else 'a parent changed meanwhile'}") from cause
    return outcome.receipt


def freshness_checks(project: Project) -> dg.AssetChecksDefinition:
    graph = project.graph
    specs = [
        dg.AssetCheckSpec(CHECK, asset=asset_key(key), description="No partition is stale or missing.")
        for key in graph.steps
    ]

    @dg.multi_asset_check(specs=specs, can_subset=True, required_resource_keys=RESOURCE_KEYS)
    def up_to_date(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        for result in evaluations(project_in(context, graph).status()):
            if result.asset_check_key in context.selected_asset_check_keys:
                fields = ("asset_key", "check_name", "passed", "severity", "description", "metadata")
                yield dg.AssetCheckResult(**{field: getattr(result, field) for field in fields})

    return up_to_date
