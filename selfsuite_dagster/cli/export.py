"""`selfsuite export`."""

from pathlib import Path

import click

from selfsuite_dagster.cli.options import experiment_file


@click.command()
@experiment_file
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--arm", help="Needed if several arms have a suite or a memory.")
@click.option("--world", help="Needed if the arm ran in several worlds.")
@click.option("--repeat", type=int, default=0, show_default=True, help="The repeat whose suite and memory to take.")
def command(file: Path, folder: Path | None, arm: str | None, world: str | None, repeat: int) -> None:
    """Write an arm's suite and memory as plain files, to DIR or to `export/` beside FILE."""
    from selfsuite_dagster.assets.project import Project
    from selfsuite_dagster.cli.exporting import export

    project = Project.open(file)
    for path, provenance in export(project, folder or file.parent / "export", arm, world, repeat):
        click.echo(f"wrote {path} ({provenance.regime}, {len(provenance.labelled_tasks)} labelled tasks)")
    if project.experiment.simulated:
        click.echo("The simulated model had a part in these files, so they are a rehearsal and of no real use.")
