"""`selfsuite compare`."""

from pathlib import Path
from typing import Literal

import click

from selfsuite_dagster.cli.options import EXISTING_FILE, as_json, echo_json


@click.command()
@click.argument("results", nargs=-1, required=True, type=EXISTING_FILE)
@click.option("--baseline", metavar="ARM", help="The arm to measure the others against. Default: plain, or the first.")
@click.option(
    "--partly-matched",
    type=click.Choice(["refuse", "shared", "welch"]),
    default="refuse",
    show_default=True,
    help="Where two arms have only some tasks in common: pair the shared ones, or use all with Welch's test.",
)
@as_json
def command(
    results: tuple[Path, ...], baseline: str | None, partly_matched: Literal["refuse", "shared", "welch"], as_json: bool
) -> None:
    """Compare anyone's results, with paired statistics.

    RESULTS are tables with the columns arm, repeat, task and reward (CSV, TSV, JSON, JSONL or Parquet), or
    tau-bench and tau2 results files.
    """
    from selfsuite_dagster.analysis.compare import compare
    from selfsuite_dagster.analysis.console import tables_text
    from selfsuite_dagster.analysis.results import read_results

    compared = compare(read_results(results), baseline, partly_matched)
    if as_json:
        echo_json(
            {"arms": [arm.model_dump(exclude={"p"}) for arm in compared.arms], **compared.statistics.model_dump()}
        )
    else:
        click.echo(tables_text(compared.tables(), compared.statistics.notices))
