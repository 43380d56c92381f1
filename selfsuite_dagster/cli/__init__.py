"""The `selfsuite` command. Each subcommand is a module with a `command`, and imports its work only when run."""

import importlib
from typing import Any

import click

from selfsuite_dagster.records.errors import SelfsuiteError, Stop

COMMANDS = ["init", "plan", "run", "status", "ui", "audit", "sql", "compare", "rescore", "label", "export"]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SelfsuiteError as error:
            click.echo(f"selfsuite: {error}", err=True)
            ctx.exit(error.exit_code)
        except KeyboardInterrupt:
            click.echo("selfsuite: interrupted. Nothing is lost", err=True)
            ctx.exit(Stop.exit_code)


@click.group(cls=_Commands)
@click.version_option(package_name="selfsuite-dagster")
def main() -> None:
    """Make a tool-using agent better without labels, and show whether it did."""
