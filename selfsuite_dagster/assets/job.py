"""`refresh_stale`: one op that walks the stale partitions and records each as a materialisation."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from selfsuite_dagster.assets.graph import Graph
from selfsuite_dagster.assets.history import History
from selfsuite_dagster.assets.preflight import check_design, check_models
from selfsuite_dagster.assets.progress import Progress
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.assets.refresh import Refresh
from selfsuite_dagster.assets.staleness import changed_evaluations
from selfsuite_dagster.resources.bundle import Resources

RESOURCE_KEYS = {"model", "worlds", "ground_truth", "store"}


class Selection(dg.Config):
    """An empty list selects all."""

    arms: list[str] = []  # noqa: RUF012
    worlds: list[str] = []  # noqa: RUF012
    repeats: list[int] = []  # noqa: RUF012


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
        yield from _refresh(context, project_in(context, graph), config, progress or Progress())

    @dg.job(executor_def=dg.in_process_executor)
    def refresh_stale() -> None:
        """Recompute what is stale or missing, and nothing else. The launchpad can narrow it down."""
        refresh()

    return refresh_stale


def _refresh(context: dg.OpExecutionContext, project: Project, chosen: Selection, progress: Progress) -> Iterator[Any]:
    targets = project.select(chosen.arms, chosen.worlds, chosen.repeats)
    check_design(project)
    statuses = project.status()
    due = [address for address in targets if statuses[address].receipt is None]
    check_models(project, due)
    context.log.info(f"{len(due)} of {len(statuses)} partitions are stale or missing")

    history = History(context.instance, project.graph, project.resources)
    refresh = Refresh(project.freshness, targets)
    progress.start(due, refresh)
    for outcome in refresh.outcomes():
        address, receipt = outcome.address, outcome.receipt
        if receipt and (outcome.state != "fresh" or not history.has(address, receipt)):
            yield history.materialization(address, receipt)
        if outcome.error:
            context.log.error(f"{address}: {progress.cause(outcome.error)}", exc_info=outcome.error)
        if milestone := progress.add(outcome):
            context.log.info(milestone)

    if any(status.state != "fresh" for status in statuses.values()):
        statuses = project.status()
    yield from changed_evaluations(context.instance, statuses)
    if problems := progress.problems():
        raise dg.Failure("\n".join(problems), allow_retries=False)
