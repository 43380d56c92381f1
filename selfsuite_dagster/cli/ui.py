"""`selfsuite ui`."""

import os
import socket
import sys
from pathlib import Path

import click

from selfsuite_dagster.cli.options import experiment_file
from selfsuite_dagster.records.errors import BadInput


@click.command()
@experiment_file
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@click.option("--cluster", is_flag=True, help="Use the Dagster instance in DAGSTER_HOME, and its workers.")
def command(file: Path, port: int, cluster: bool) -> None:
    """Open the Dagster UI on this experiment and its history."""
    from selfsuite_dagster.assets.instance import dagster_home, open_instance
    from selfsuite_dagster.assets.preflight import check_design
    from selfsuite_dagster.assets.project import Project

    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise BadInput(
            f"port {port} cannot be used: {os.strerror(error.errno or 0)}. Give another with --port"
        ) from None
    project = Project.open(file)
    check_design(project)
    open_instance(project.experiment, cluster).dispose()
    click.echo(f"Dagster will be at http://127.0.0.1:{port}. Ctrl-C stops it.")
    environment = {
        "DAGSTER_HOME": str(dagster_home(project.experiment, cluster)),
        "SELFSUITE_EXPERIMENT": str(file.resolve()),
        "DAGSTER_DISABLE_TELEMETRY": "1",
    }
    serve = ["dev", "--module-name", "selfsuite_dagster.definitions", "--host", "127.0.0.1", "--port", str(port)]
    python = [sys.executable, "-W", "ignore", "-m", "dagster"]  # Dagster warns that it prefers its `dg` command.
    os.chdir(environment["DAGSTER_HOME"])  # Dagster would load a `.env`, and warn of a `dagster.yaml`, lying here.
    os.execve(sys.executable, [*python, *serve, "--log-level", "warning"], os.environ | environment)
