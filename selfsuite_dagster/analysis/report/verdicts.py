"""Each arm's result in plain words: better, worse or inconclusive, by how much, and at what cost."""

from collections.abc import Iterator
from typing import NamedTuple

from selfsuite_dagster.analysis.spending import dollars
from selfsuite_dagster.analysis.table import amount, interval, p_value
from selfsuite_dagster.records.analysis import OVERALL, Comparison, Design
from selfsuite_dagster.records.costs import Costs
from selfsuite_dagster.records.diagnostics import Summary


class ArmVerdict(NamedTuple):
    arm: str
    regime: str
    word: str
    sentences: list[str]
    comparison: Comparison | None


def arm_verdicts(summary: Summary, costs: Costs | None) -> Iterator[ArmVerdict]:
    overall = [row for row in summary.comparisons if row.group == OVERALL]
    for arm, about in summary.design.arms.items():
        comparison = next((row for row in overall if row.arm == arm), None)
        word, difference = (comparison.verdict, _difference(comparison)) if comparison else _without_one(arm, summary)
        sentences = [difference, *_level(arm, summary), *_cost(arm, comparison, summary.design, costs)]
        yield ArmVerdict(arm, about.regime or "", word, list(filter(None, sentences)), comparison)


def _difference(row: Comparison) -> str:
    unit = "points of success" if row.metric == "success" else "mean reward"
    test = f", 95% interval {interval(row, row.metric)}, Holm p {p_value(row.p_holm)}" if row.p is not None else ""
    note = f" ({row.note})" if row.note else ""
    return f"{amount(row.mean, row.metric, '+')} {unit} against {row.baseline}{test}{note}."


def _without_one(arm: str, summary: Summary) -> tuple[str, str]:
    rows = [row for row in (*summary.diagnostics.judging, *summary.diagnostics.searches) if row.arm == arm]
    if len(rows) < len(summary.design.arms[arm].worlds):
        return "unfinished", "Some of its partitions have no current result."
    if not any(mean.arm == arm for mean in summary.means):
        return "no claim", "Its worlds have no ground truth."
    if arm == summary.design.baseline:
        return "baseline", ""
    return "not compared", f"There is no finished result of {summary.design.baseline} on the same tasks."


def _level(arm: str, summary: Summary) -> Iterator[str]:
    for mean in summary.means:
        if (mean.arm, mean.group) == (arm, OVERALL):
            level = amount(mean.mean, mean.metric) + ("% success" if mean.metric == "success" else " mean reward")
            yield f"{level} over {mean.tasks:,} task runs."
    for row in summary.diagnostics.searches:
        if row.arm == arm and (gain := row.held_out_gain):
            known = f"95% interval {interval(gain, 'reward')}" if gain.p is not None else gain.note
            yield f"Held out in {row.world}: {amount(gain.mean, 'reward', '+')} over its own start ({known})."


def _cost(arm: str, comparison: Comparison | None, design: Design, costs: Costs | None) -> Iterator[str]:
    spends = {cost.arm: cost.spend for cost in costs.arms} if costs else {}

    def phrase(name: str) -> str:
        usd = spends[name].usd
        return f"{spends[name].calls:,} model calls" + (", price unknown" if usd is None else f", {dollars(usd)}")

    if spends and comparison and design.arms[arm].worlds == design.arms[comparison.baseline].worlds:
        yield f"Cost: {phrase(arm)} ({comparison.baseline}: {phrase(comparison.baseline)})."
    elif spends:
        yield f"Cost: {phrase(arm)}."
