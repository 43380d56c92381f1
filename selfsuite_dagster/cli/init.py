"""`selfsuite init`."""

from pathlib import Path

import click

from selfsuite_dagster.records.errors import BadInput

_STARTER = Path(__file__).parent / "starter"


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Write a small project to start from: tools, a policy, tasks and an experiment."""
    files = {folder / source.name: source for source in sorted(_STARTER.iterdir()) if source.is_file()}
    if taken := [target.name for target in files if target.exists() or target.is_symlink()]:
        raise BadInput(f"{folder} already has {', '.join(taken)}. Nothing was written: choose another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for target, source in files.items():
            target.write_bytes(source.read_bytes())
            click.echo(f"wrote {target}")
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}.") from None
    experiment = folder / "experiment.yaml"
    click.echo(f"\nSet OPENAI_API_KEY, or OPENAI_BASE_URL for another endpoint, and name your model in {experiment}.")
    click.echo(f"Then `selfsuite plan {experiment}` shows the cost, and `selfsuite run {experiment}` runs it.")
