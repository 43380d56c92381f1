"""`selfsuite audit`."""

from pathlib import Path

import click

from selfsuite_dagster.cli.options import as_json, echo_json, experiment_file
from selfsuite_dagster.records.text import printable


@click.command()
@experiment_file
@as_json
def command(file: Path, as_json: bool) -> None:
    """Check that no arm saw a label beyond its regime. Exits with 1 on a violation."""
    import asyncio

    from selfsuite_dagster.assets.audit import audit
    from selfsuite_dagster.assets.logs import Logs
    from selfsuite_dagster.assets.project import Project

    project = Project.open(file)
    # Stale results are audited too, since `sql` and an earlier report still show them.
    stored = {address: project.resources.store.current(address) for address in project.graph.addresses}
    receipts = {address: receipt for address, receipt in stored.items() if receipt}
    result = asyncio.run(audit(Logs(project.graph, project.resources, receipts)))
    if as_json:
        echo_json(result.model_dump())
        raise SystemExit(int(bool(result.violations)))

    lines = []
    for arm in result.arms:
        lines.append(f"{arm.arm}: {arm.regime}, {arm.calls_scanned} calls scanned")
        lines += [f"  {' → '.join(path)}" for path in arm.paths] or ["  no path from any label"]
        lines += [f"  {r.asset} read {r.reads} labels in {r.world}: {', '.join(r.tasks)}" for r in arm.labels_read]
        lines += [f"  {len(arm.unfinished)} partitions have not run, so only their lineage was checked"] * bool(
            arm.unfinished
        )
    lines += [f"Lifted limit: {flag}" for flag in result.flags]
    lines += [f"VIOLATION ({each.kind}) {each.arm}: {each.detail}" for each in result.violations] or ["No violation."]
    click.echo("\n".join(map(printable, lines)))
    raise SystemExit(int(bool(result.violations)))
