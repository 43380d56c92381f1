"""The experiment's statistics, and pass^k, on results from elsewhere."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from selfsuite_dagster.analysis.comparisons import groups_of, statistics
from selfsuite_dagster.analysis.pairing import PartlyMatched, Results, refuse_partly_matched, results_of
from selfsuite_dagster.analysis.results import Result
from selfsuite_dagster.analysis.statistics import pass_hat_k
from selfsuite_dagster.analysis.table import Table, number, spread, table
from selfsuite_dagster.analysis.tables import means_table, paired_table
from selfsuite_dagster.experiment.validation import suggestion
from selfsuite_dagster.records.analysis import OVERALL, ArmDesign, ArmMean, Design, Metric, Outcomes, Statistics
from selfsuite_dagster.records.errors import BadInput

FULL_REWARD = 0.999
MOST_K_SHOWN = 8


class ArmResult(ArmMean):
    pass_hat_k: list[float]


class Compared(NamedTuple):
    design: Design
    arms: list[ArmResult]
    statistics: Statistics

    def tables(self) -> list[Table]:
        by_group = [mean for mean in self.statistics.means if mean.group != OVERALL]
        tables = [
            table("arms", "Arms: mean ± SD over repeats, and the chance that k trials all succeed", self.arms, _arm),
            means_table("groups", "By group", by_group, self.design),
            paired_table(self.statistics.comparisons),
        ]
        return [each for each in tables if each.shown]


def compare(results: Sequence[Result], baseline: str | None, partly_matched: PartlyMatched) -> Compared:
    outcomes = list(_outcomes(results))
    design = _design(results, baseline)
    by_arm = {arm: results_of(part for part in outcomes if part.arm == arm) for arm in design.arms}
    if partly_matched == "refuse":
        for pair in design.compared:
            refuse_partly_matched({arm: by_arm[arm] for arm in pair})
    groups = groups_of(design)
    groups = {name: worlds for name, worlds in groups.items() if name == OVERALL or (name and len(groups) > 2)}
    found = statistics(design, outcomes, groups, partly_matched)
    arms = [
        ArmResult(**dict(mean), pass_hat_k=_pass_hat_k(by_arm[mean.arm]))
        for mean in found.means
        if mean.group == OVERALL
    ]
    apart = [arm for arm, _ in design.compared if not any(row.arm == arm for row in found.comparisons)]
    notices = tuple(f"{arm} shares no world with {design.baseline}, so they are not compared." for arm in apart)
    return Compared(design, arms, found.model_copy(update={"notices": notices}))


def _outcomes(results: Sequence[Result]) -> Iterator[Outcomes]:
    values: dict[tuple[str, str, str], dict[str, float]] = defaultdict(dict)
    for each in results:
        values[each.arm, each.cell.world, each.cell.repeat][each.cell.task] = each.reward
    for (arm, world, repeat), tasks in values.items():
        yield Outcomes(arm=arm, world=world, repeat=repeat, values=tasks)


def _design(results: Sequence[Result], baseline: str | None) -> Design:
    worlds: dict[str, dict[str, None]] = defaultdict(dict)
    for each in results:
        worlds[each.arm][each.cell.world] = None
    if baseline is None:
        baseline = "plain" if "plain" in worlds else results[0].arm
    if baseline not in worlds:
        raise BadInput(f"--baseline: there is no arm {baseline!r}. {suggestion(baseline, worlds)}")
    metric: Metric = "success" if all(each.reward in (0, 1) for each in results) else "reward"
    return Design(
        arms={arm: ArmDesign(worlds=tuple(its), metric=metric) for arm, its in worlds.items()},
        groups={each.cell.world: each.group for each in results},
        baseline=baseline,
    )


def _pass_hat_k(results: Results) -> list[float]:
    trials = defaultdict(list)
    for cell, reward in results.items():
        trials[cell.world, cell.task].append(reward >= FULL_REWARD)
    return pass_hat_k(list(trials.values()))


def _arm(row: ArmResult) -> dict[str, str]:
    passes = {f"pass^{k}": number(value) for k, value in enumerate(row.pass_hat_k[:MOST_K_SHOWN], start=1)}
    heading = "Success (%)" if row.metric == "success" else "Reward"
    return {
        "Arm": row.arm,
        "Repeats": str(row.n),
        "Results": str(row.tasks),
        heading: spread(row, row.metric),
        **passes,
    }
