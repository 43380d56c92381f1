"""`selfsuite sql`."""

from pathlib import Path

import click

from selfsuite_dagster.cli.options import as_json, echo_json, echo_table, experiment_file


@click.command()
@experiment_file
@click.argument("query")
@as_json
def command(file: Path, query: str, as_json: bool) -> None:
    """Query the views outcomes, attempts, calls and comparisons with DuckDB's SQL."""
    from selfsuite_dagster.analysis.notices import REHEARSAL
    from selfsuite_dagster.assets.project import Project
    from selfsuite_dagster.assets.views import run_query
    from selfsuite_dagster.records.errors import BadInput

    project = Project.open(file)
    rows = run_query(project, query)
    if as_json:
        echo_json(rows)
    else:
        echo_table(rows)
    if project.experiment.simulated:
        click.echo(REHEARSAL, err=True)
    try:
        if behind := sum(status.state != "fresh" for status in project.status().values()):
            click.echo(f"{behind} partitions are stale or missing. The rows are from each one's last run.", err=True)
    except BadInput as error:
        click.echo(f"The rows are from the last run, and may be stale: {error}", err=True)
