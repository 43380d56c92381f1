"""Everything that Dagster is told about an experiment."""

from pathlib import Path

import dagster as dg

from selfsuite_dagster.assets.dagster_assets import dagster_assets, freshness_checks
from selfsuite_dagster.assets.job import dagster_resources, refresh_job
from selfsuite_dagster.assets.preflight import check_design
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.assets.staleness import changed_evaluations


def build_definitions(project: Project, watch: Path | None = None) -> dg.Definitions:
    """`watch` is the experiment's file, whose edits then show on the lineage graph without a run."""
    check_design(project)
    return dg.Definitions(
        assets=dagster_assets(project),
        asset_checks=[freshness_checks(project)],
        jobs=[refresh_job(project.graph)],
        sensors=[_watcher(watch)] if watch else [],
        resources=dagster_resources(project),
        executor=dg.in_process_executor,
    )


def _watcher(file: Path) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
    def mark_stale(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Rereads the experiment file and updates each asset's `up_to_date` check. It launches nothing."""
        return dg.SensorResult(asset_events=[*changed_evaluations(context.instance, Project.open(file).status())])

    return mark_stale
