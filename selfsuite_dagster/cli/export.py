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
    from selfsuite_dagster.production.contents import Contents, Manifest

    project, folder = Project.open(file), folder or file.parent / "export"
    for path, provenance in export(project, folder, arm, world, repeat):
        click.echo(f"wrote {path} ({provenance.regime}, {len(provenance.labelled_tasks)} labelled tasks)")
    manifest, _ = Contents(folder).read(Manifest)
    if not manifest.can_be_wrapped:
        click.echo(
            f"`gate: {manifest.arm.gate}` runs only in an experiment and is not exported. So `wrap` refuses these "
            "files, and `judge` uses the suite, which is not what decided this arm's retries."
        )
    if project.experiment.simulated:
        click.echo("The simulated model had a part in these files, so they are a rehearsal and of no real use.")
