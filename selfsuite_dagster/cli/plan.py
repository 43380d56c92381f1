"""`selfsuite plan`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from selfsuite_dagster.cli.options import as_json, echo_json, echo_table, experiment_file

if TYPE_CHECKING:
    from selfsuite_dagster.records.costs import Expected, Plan


@click.command()
@experiment_file
@as_json
def command(file: Path, as_json: bool) -> None:
    """Say what a run would cost and could detect. It spends nothing."""
    from selfsuite_dagster.assets.plan import plan
    from selfsuite_dagster.assets.preflight import check_design
    from selfsuite_dagster.assets.project import Project

    project = Project.open(file)
    check_design(project)
    planned = plan(project)
    if as_json:
        return echo_json(planned.model_dump(mode="json"))
    _echo_work(planned)
    _echo_effects(planned, len({project.experiment.group_of(world) for world in project.experiment.worlds}))
    if project.experiment.simulated:
        click.echo("\nThe model is simulated: it is free, and its results are no evidence for any method.")
    return None


def _echo_work(plan: "Plan") -> None:
    if not plan.assets:
        return click.echo("Every partition is fresh, so a run would make no calls.")
    rows = [(each.asset, each.partitions, each.alone) for each in plan.assets]
    rows.append(("in all, with sharing", sum(each.partitions for each in plan.assets), plan.total))
    echo_table([{"asset": name, "to compute": count, **_ranges(expected)} for name, count, expected in rows])
    if plan.calls_in_history:
        click.echo(f"\nThe ranges go by the {plan.calls_in_history:,} calls in the journal, and guess the rest.")
    else:
        click.echo("\nWith no history, the ranges are rough guesses. `selfsuite run --repeat 0` narrows them.")
    if plan.total.usd is None:
        click.echo("Give the model `price: {input: ..., output: ...}` to see dollars.")
    elif plan.budget_left_usd is not None:
        stops = ", so the run may stop early" * (plan.total.usd.high > plan.budget_left_usd)
        click.echo(f"${plan.budget_left_usd:,.2f} of the budget is left{stops}.")
    return None


def _ranges(expected: "Expected") -> dict[str, str]:
    calls, usd = expected.calls, expected.usd
    if not calls.high:
        return {"calls": "", "cost": ""}
    cost = "unknown" if usd is None else f"${usd.low:,.2f} to ${usd.high:,.2f}"
    return {"calls": f"{calls.low:,.0f} to {calls.high:,.0f}", "cost": cost}


def _echo_effects(plan: "Plan", groups: int) -> None:
    rows = [
        {
            **each.model_dump(include={"group", "arm", "baseline", "tasks"}),
            "effect": "none" if each.effect is None or each.effect > 1 else f"{100 * each.effect:.1f} points",
            "basis": each.basis,
        }
        for each in plan.detectable
        if groups > 1 or each.group == plan.detectable[0].group
    ]
    if rows:
        click.echo("\nThe smallest effect that would be detected 4 times in 5:")
        echo_table(rows)
