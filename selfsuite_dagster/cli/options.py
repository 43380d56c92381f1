"""Arguments and output that the commands share."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

experiment_file = click.argument("file", type=EXISTING_FILE)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, default=str, allow_nan=False))


def echo_table(rows: Sequence[Mapping[str, object]]) -> None:
    """Print aligned columns. Cells are text: control characters are shown, never sent to the terminal."""
    if not rows:
        return
    lines = [list(rows[0]), *([printable(value) for value in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def printable(value: object) -> str:
    text = "" if value is None else str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
