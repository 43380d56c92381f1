"""`selfsuite run`."""

from pathlib import Path

import click

from selfsuite_dagster.cli.options import experiment_file


@click.command()
@experiment_file
@click.option("--arm", "arms", multiple=True, help="Only this arm. May be repeated.")
@click.option("--world", "worlds", multiple=True, help="Only this world. May be repeated.")
@click.option("--repeat", "repeats", type=int, multiple=True, help="Only this repeat, from 0. May be repeated.")
@click.option("--cluster", is_flag=True, help="Give each world to a worker of the Dagster instance in DAGSTER_HOME.")
def command(
    file: Path, arms: tuple[str, ...], worlds: tuple[str, ...], repeats: tuple[int, ...], cluster: bool
) -> None:
    """Compute what is stale, and print the comparison."""
    from selfsuite_dagster.analysis.console import summary_text
    from selfsuite_dagster.analysis.tables import fidelity_table
    from selfsuite_dagster.assets.job import Selection
    from selfsuite_dagster.assets.project import Project
    from selfsuite_dagster.cli.running import run_job

    project = Project.open(file)
    progress = run_job(project, Selection(arms=list(arms), worlds=list(worlds), repeats=list(repeats), cluster=cluster))
    if "report" in progress.finished and project.experiment.judges.worlds:
        click.echo(fidelity_table(project.current("report").holdout).text() + "\n")
    if "summary" in progress.finished:
        costs = project.current("costs") if "costs" in progress.finished else None
        click.echo(summary_text(project.current("summary"), costs))
    if "report" in progress.finished:
        click.echo(f"Report: {project.experiment.local_folder / 'report.html'}")
    click.echo(f"Partitions: {', '.join(f'{count} {state}' for state, count in sorted(progress.counts.items()))}")
    problems, exit_code = progress.problems(), progress.exit_code
    if "boundary_audit" in progress.finished and (violations := project.current("boundary_audit").violations):
        problems.append(f"the audit found {len(violations)} violations that void these results. See `selfsuite audit`")
        exit_code = 1
    for problem in problems:
        click.echo(f"selfsuite: {problem}", err=True)
    if progress.resumable:
        click.echo("Nothing is lost. Run the same command to resume.", err=True)
    raise SystemExit(exit_code)
