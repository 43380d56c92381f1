"""Each arm's mean, and each comparison with its verdict, group by group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from selfsuite_dagster.analysis.pairing import (
    PartlyMatched,
    Results,
    changes,
    contrast,
    noted,
    over_replays,
    repeat_means,
    results_of,
)
from selfsuite_dagster.analysis.statistics import ALPHA, estimate, holm
from selfsuite_dagster.records.analysis import (
    OVERALL,
    ArmMean,
    Comparison,
    Design,
    Difference,
    Estimate,
    Outcomes,
    Statistics,
)

Groups = Mapping[str, Sequence[str]]


def groups_of(design: Design) -> Groups:
    """The worlds that each group pools."""
    named = {group: [world for world, its in design.groups.items() if its == group] for group in design.groups.values()}
    return {OVERALL: list(design.groups)} | {group: worlds for group, worlds in named.items() if group != OVERALL}


def differences(design: Design, outcomes: Sequence[Outcomes]) -> Iterator[Difference]:
    """The comparisons of one world and repeat, with the tasks gained and lost."""
    results = {part.arm: results_of([part]) for part in outcomes}
    for arm, baseline in design.compared:
        if changed := changes(results.get(arm, {}), results.get(baseline, {})):
            yield Difference(
                arm=arm,
                regime=design.arms[arm].regime,
                baseline=baseline,
                mean=fmean(changed.values()),
                gained=tuple(cell.task for cell, change in changed.items() if change > 0),
                lost=tuple(cell.task for cell, change in changed.items() if change < 0),
            )


def statistics(
    design: Design, outcomes: Sequence[Outcomes], groups: Groups, partly_matched: PartlyMatched = "refuse"
) -> Statistics:
    """An arm enters a group only if `outcomes` covers every world that it has there."""
    means: list[ArmMean] = []
    comparisons: list[Comparison] = []
    for name, worlds in groups.items():
        group = _Group(name, design, [part for part in outcomes if part.world in worlds], worlds)
        arms = [arm for arm in design.arms if group.is_finished(arm) and group.scored_worlds(arm)]
        means += [group.mean(arm) for arm in arms]
        pairs = [pair for pair in design.compared if set(pair) <= set(arms) and group.scored_worlds(*pair)]
        rows = [group.comparison(*pair, partly_matched) for pair in pairs]
        comparisons += _with_verdicts([row for row in rows if row.baseline == design.baseline])
        comparisons += _with_verdicts([row for row in rows if row.baseline != design.baseline])
    return Statistics(means=tuple(means), comparisons=tuple(comparisons))


@dataclass(frozen=True)
class _Group:
    name: str
    design: Design
    outcomes: Sequence[Outcomes]
    worlds: Sequence[str]

    def is_finished(self, arm: str) -> bool:
        covered = {part.world for part in self.outcomes if part.arm == arm}
        return covered >= set(self.worlds) & set(self.design.arms[arm].worlds)

    def scored_worlds(self, *arms: str) -> list[str]:
        """The worlds in which all of these arms have ground truth."""
        scored = {(part.arm, part.world) for part in self.outcomes if part.values}
        return [world for world in self.worlds if all((arm, world) in scored for arm in arms)]

    def results(self, arm: str, worlds: Sequence[str]) -> Results:
        return results_of(part for part in self.outcomes if part.arm == arm and part.world in worlds)

    def mean(self, arm: str) -> ArmMean:
        worlds, about = self.scored_worlds(arm), self.design.arms[arm]
        results = self.results(arm, worlds)
        value = estimate(repeat_means(results), of="repeats").model_dump(exclude={"p"})
        if self.design.replays(worlds):
            value |= over_replays(results, about.independent).model_dump(include={"ci_low", "ci_high", "note"})
        return ArmMean(
            **value,
            arm=arm,
            regime=about.regime,
            group=self.name,
            metric=about.metric,
            tasks=len(results),
            only_in=tuple(worlds) if len(worlds) < len(self.worlds) else (),
        )

    def comparison(self, arm: str, baseline: str, partly_matched: PartlyMatched) -> Comparison:
        worlds, ours, theirs = self.scored_worlds(arm, baseline), self.design.arms[arm], self.design.arms[baseline]
        results = {each: self.results(each, worlds) for each in (arm, baseline)}
        independent = ours.independent and theirs.independent
        found = contrast(results, independent, partly_matched)
        value, method = found.estimate, found.method
        if self.design.replays(worlds):
            value, method = over_replays(changes(results[arm], results[baseline]), independent), "paired by task"
        if real := [world for world in worlds if world in self.design.without_copies]:
            value = Estimate(n=value.n, mean=value.mean, note=f"the arms share real attempts in {', '.join(real)}")
        if len(worlds) < len(self.worlds):
            value = noted(value, f"covers only {', '.join(worlds)}")
        return Comparison(
            **value.model_dump(),
            arm=arm,
            regime=ours.regime,
            baseline=baseline,
            baseline_regime=theirs.regime,
            group=self.name,
            metric=ours.metric,
            method=method,
            gained=found.gained,
            lost=found.lost,
            verdict="no claim" if real else "inconclusive",
        )


def _with_verdicts(family: Sequence[Comparison]) -> Iterator[Comparison]:
    """A comparison without a test still counts in the family, so that it makes no other verdict easier."""
    for row, p in zip(family, holm([1.0 if row.p is None else row.p for row in family]), strict=True):
        verdict = "inconclusive" if p >= ALPHA else "better" if row.mean > 0 else "worse"
        yield row if row.p is None else row.model_copy(update={"p_holm": p, "verdict": verdict})
