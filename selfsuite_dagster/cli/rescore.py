from pathlib import Path

import click

from selfsuite_dagster.cli.options import EXISTING_FILE, as_json, echo_json, echo_table


@click.command()
@click.argument("results", type=EXISTING_FILE)
@click.option("--scorer", type=EXISTING_FILE, help="An experiment file whose model checks natural-language assertions.")
@as_json
def command(results: Path, scorer: Path | None, as_json: bool) -> None:
    """Score a tau2 results file with our scorer, beside its recorded rewards."""
    import asyncio

    from selfsuite_dagster.experiment.file import load_experiment
    from selfsuite_dagster.resources.rescoring import rescore

    rows = asyncio.run(rescore(results, load_experiment(scorer) if scorer else None))
    if as_json:
        echo_json([row._asdict() for row in rows])
    else:
        echo_table([row._asdict() for row in rows])
        agreeing = sum(row.rescored is not None and row.rescored == row.recorded for row in rows)
        click.echo(f"\n{agreeing} of {len(rows)} rewards agree.")
    if undecided := sum(row.rescored is None for row in rows):
        click.echo(f"{undecided} rest on natural-language assertions. Name a model with --scorer FILE.", err=True)
