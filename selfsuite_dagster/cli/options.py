"""Arguments and output that the commands share."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from selfsuite_dagster.records.text import aligned

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

experiment_file = click.argument("file", type=EXISTING_FILE)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, default=str, allow_nan=False))


def echo_table(rows: Sequence[Mapping[str, object]]) -> None:
    if rows:
        cells = (["" if value is None else str(value) for value in row.values()] for row in rows)
        click.echo("\n".join(aligned([list(rows[0]), *cells])))
