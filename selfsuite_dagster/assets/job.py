"""`refresh_stale`: one op that walks the stale partitions and records each as a materialisation."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from pydantic import Field

from selfsuite_dagster.assets.cluster.leader import Leader
from selfsuite_dagster.assets.cluster.terms import EXIT_CODE, WORLD_TAG, check_cluster
from selfsuite_dagster.assets.cluster.worker import working_for_leader
from selfsuite_dagster.assets.freshness import Status
from selfsuite_dagster.assets.graph import Graph
from selfsuite_dagster.assets.history import History
from selfsuite_dagster.assets.preflight import check_design, check_models
from selfsuite_dagster.assets.progress import Progress
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.assets.refresh import Refresh
from selfsuite_dagster.assets.staleness import changed_evaluations
from selfsuite_dagster.resources.bundle import Resources
from selfsuite_dagster.storage.receipt import Address

RESOURCE_KEYS = {"model", "worlds", "ground_truth", "store"}


class Selection(dg.Config):
    """An empty list selects all."""

    arms: list[str] = []
    worlds: list[str] = []
    repeats: list[int] = []
    cluster: bool = Field(default=False, description="Launch a run for each world, then make the tables here.")


def dagster_resources(project: Project) -> dict[str, object]:
    """Assets pass their content through the store, so Dagster itself writes none."""
    return {**vars(project.resources), "io_manager": dg.mem_io_manager}


def project_in(context: Any, graph: Graph) -> Project:
    """The graph with the resources that Dagster gave to this run."""
    return Project(graph, Resources(**{key: getattr(context.resources, key) for key in RESOURCE_KEYS}))


def refresh_job(graph: Graph, progress: Progress | None = None) -> dg.JobDefinition:
    """`progress` lets a caller in the same process follow the run."""

    @dg.op(required_resource_keys=RESOURCE_KEYS, out={})
    def refresh(context: dg.OpExecutionContext, config: Selection) -> Iterator[Any]:
        work, followed = _refresh_share if WORLD_TAG in context.run.tags else _refresh, progress or Progress()
        yield from work(context, project_in(context, graph), config, followed)
        if problems := followed.problems():
            raise dg.Failure("\n".join(problems), {EXIT_CODE: followed.exit_code}, allow_retries=False)

    @dg.job(executor_def=dg.in_process_executor)
    def refresh_stale() -> None:
        """Recompute what is stale or missing, and nothing else. The launchpad can narrow it down."""
        refresh()

    return refresh_stale


def _refresh(context: dg.OpExecutionContext, project: Project, chosen: Selection, progress: Progress) -> Iterator[Any]:
    targets = project.select(chosen.arms, chosen.worlds, chosen.repeats)
    check_design(project)
    if chosen.cluster:
        check_cluster(project.experiment, context.instance)
    statuses = _survey(context, project, project.graph.addresses, targets, progress)
    if chosen.cluster:
        _delegate(context, project, chosen, progress)
        targets = [address for address in targets if project.graph.steps[address.asset].table]
    yield from _walk(context, project, targets, progress)
    if any(status.state != "fresh" for status in statuses.values()):
        statuses = project.status()
    yield from changed_evaluations(context.instance, statuses)


def _refresh_share(
    context: dg.OpExecutionContext, project: Project, chosen: Selection, progress: Progress
) -> Iterator[Any]:
    """One world on a worker. The tables and the checks span worlds, so they are left to the leader."""
    share = _share(project, chosen, context.run.tags[WORLD_TAG])
    with working_for_leader(context.run, project, share, progress):
        _survey(context, project, share, share, progress)
        yield from _walk(context, project, share, progress)


def _delegate(context: dg.OpExecutionContext, project: Project, chosen: Selection, progress: Progress) -> None:
    shares = {world: _share(project, chosen, world) for world in chosen.worlds or project.experiment.worlds}
    behind = {world: share for world, share in shares.items() if progress.due.intersection(share)}
    if behind:
        Leader(context, project, behind, progress).refresh_worlds()
        progress.delegated = True


def _share(project: Project, chosen: Selection, world: str) -> list[Address]:
    addresses = project.select(chosen.arms, [world], chosen.repeats)
    return [address for address in addresses if not project.graph.steps[address.asset].table]


def _survey(
    context: dg.OpExecutionContext, project: Project, scope: list[Address], targets: list[Address], progress: Progress
) -> dict[Address, Status]:
    statuses = project.freshness.survey(scope)
    due = [address for address in targets if statuses[address].receipt is None]
    check_models(project, due)
    context.log.info(f"{len(due)} of {len(statuses)} partitions are stale or missing")
    progress.due = set(due)
    progress.show(0)
    return statuses


def _walk(
    context: dg.OpExecutionContext, project: Project, targets: list[Address], progress: Progress
) -> Iterator[dg.AssetMaterialization]:
    history = History(context.instance, project.graph, project.resources)
    for outcome in progress.follow(Refresh(project.freshness, targets)):
        address, receipt = outcome.address, outcome.receipt
        if receipt and (outcome.state != "fresh" or not history.has(address, receipt)):
            yield history.materialization(address, receipt)
        if outcome.error:
            context.log.error(f"{address}: {progress.cause(outcome.error)}", exc_info=outcome.error)
        if milestone := progress.add(outcome):
            context.log.info(milestone)
