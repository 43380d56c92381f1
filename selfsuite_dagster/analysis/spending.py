"""Results beside what they cost."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from selfsuite_dagster.analysis.table import UNKNOWN, Table, count, table
from selfsuite_dagster.analysis.tables import selector_cells, where
from selfsuite_dagster.records.analysis import OVERALL, Design
from selfsuite_dagster.records.costs import ArmCost, Costs
from selfsuite_dagster.records.diagnostics import Judging, Plot, SelectorRow, Summary
from selfsuite_dagster.records.labels import Regime


class _CostRow(ArmCost):
    regime: Regime | None


def dollars(usd: float | None) -> str:
    if usd is None:
        return UNKNOWN
    return f"${usd:,.2f}" if usd >= 0.1 or usd == 0 else f"${usd:.2g}"


def costs_table(costs: Costs, design: Design) -> Table:
    rows = [_CostRow(**dict(cost), regime=design.arms[cost.arm].regime) for cost in costs.arms]
    return table("costs", "Cost of each arm, as if it had run alone", rows, _cost)


def selectors_table(summary: Summary, costs: Costs) -> Table:
    rows = [_selector_row(row, costs) for row in summary.diagnostics.judging if row.retried and row.differing]
    return table("selectors", "Selectors: right choices and oracle headroom won (%), and calls spent", rows, _selector)


def cost_plots(summary: Summary, costs: Costs) -> Iterator[Plot]:
    """In calls, unless every arm's dollars are known."""
    from selfsuite_dagster.analysis.figures import label_of, plot
    from selfsuite_dagster.analysis.plots import Canvas

    priced = all(cost.spend.usd is not None for cost in costs.arms) and any(cost.spend.usd for cost in costs.arms)
    spent = {cost.arm: (cost.spend.usd or 0) if priced else cost.spend.calls for cost in costs.arms}
    # An arm's cost covers its worlds without ground truth too, so their tasks count.
    tasks: Counter[str] = Counter()
    for row in summary.diagnostics.judging:
        tasks[row.arm] += row.tasks
    for metric in ("success", "reward"):
        series = {
            label_of(mean): (spent[mean.arm] / (tasks[mean.arm] or mean.tasks), 100 * mean.mean)
            for mean in summary.means
            if mean.group == OVERALL and mean.metric == metric
        }
        if any(cost for cost, _ in series.values()):
            axis = "USD per task" if priced else "model calls per task"
            draw = partial(Canvas.scatter, series=series, x=axis, y=f"{metric} (%)")
            yield plot(f"{metric}_against_cost", f"{metric.title()} against cost", summary.design, draw)


def _cost(row: _CostRow) -> dict[str, str]:
    return {
        "Arm": row.arm,
        "Regime": row.regime or "",
        "Calls": count(row.spend.calls),
        "Input tokens": count(row.spend.input_tokens),
        "Output tokens": count(row.spend.output_tokens),
        "Cost": dollars(row.spend.usd),
        "Solved": count(row.solved),
        "Per task solved": dollars(row.usd_per_solved),
    }


def _selector_row(row: Judging, costs: Costs) -> SelectorRow:
    calls = Counter(
        {each.role: each.spend.calls for each in costs.by_role if (each.arm, each.world) == (row.arm, row.world)}
    )
    return SelectorRow(
        **row.model_dump(include=set(SelectorRow.model_fields)),
        selector_calls=calls["selector"],
        judging_calls=calls["brief"] + calls["judge"],
        calls=calls.total(),
    )


def _selector(row: SelectorRow) -> dict[str, str]:
    calls = {"Selector calls": row.selector_calls, "Judging calls": row.judging_calls, "All calls": row.calls}
    return where(row) | selector_cells(row) | {heading: count(value) for heading, value in calls.items()}
