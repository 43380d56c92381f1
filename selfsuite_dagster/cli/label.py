"""`selfsuite label`."""

from pathlib import Path

import click

from selfsuite_dagster.cli.options import EXISTING_FILE, experiment_file


@click.command()
@experiment_file
@click.option("--sheet", type=click.Path(dir_okay=False, path_type=Path), help="Write a CSV sheet to fill in.")
@click.option("--read", "filled", type=EXISTING_FILE, help="Take the verdicts from a sheet that was filled in.")
def command(file: Path, sheet: Path | None, filled: Path | None) -> None:
    """Show each onboarding attempt and take your expert's verdict."""
    from selfsuite_dagster.assets.project import Project
    from selfsuite_dagster.cli.labelling import Labelling

    if sheet and filled:
        raise click.UsageError("Give either --sheet or --read.")
    labelling = Labelling(Project.open(file))
    if sheet:
        labelling.write_sheet(sheet)
        click.echo(f"Wrote {sheet}. Put yes or no under `success`, then: selfsuite label {file} --read {sheet}")
        return
    if filled:
        labelling.read_sheet(filled)
    else:
        labelling.ask()
    left = len(labelling.unlabelled())
    click.echo(f"{left} attempts still need a label." if left else f"All are labelled. Next: selfsuite run {file}")
