"""`selfsuite status`."""

from pathlib import Path

import click

from selfsuite_dagster.cli.options import as_json, echo_json, echo_table, experiment_file

MOST_PARTITIONS_NAMED = 3


@click.command()
@experiment_file
@as_json
def command(file: Path, as_json: bool) -> None:
    """Say what a run would recompute, and why."""
    from selfsuite_dagster.assets.preflight import check_design
    from selfsuite_dagster.assets.project import Project

    project = Project.open(file)
    check_design(project)
    rows = [
        {"asset": address.asset, "partition": address.partition.key, "state": status.state, "reason": status.reason}
        for address, status in project.status().items()
    ]
    if as_json:
        return echo_json(rows)
    behind: dict[tuple[str | None, ...], list[str]] = {}
    for row in rows:
        if row["state"] != "fresh":
            behind.setdefault((row["asset"], row["state"], row["reason"]), []).append(row["partition"] or "")
    echo_table(
        [
            {"asset": asset, "partitions": _listed(partitions), "state": state, "reason": reason}
            for (asset, state, reason), partitions in behind.items()
        ]
    )
    return click.echo(f"{sum(row['state'] == 'fresh' for row in rows)} of {len(rows)} partitions are fresh.")


def _listed(partitions: list[str]) -> str:
    return " ".join(partitions) if len(partitions) <= MOST_PARTITIONS_NAMED else f"{len(partitions)} partitions"
