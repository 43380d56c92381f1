"""The difference between two arms, by the test that their tasks allow."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Literal, NamedTuple

from selfsuite_dagster.analysis.statistics import estimate, welch
from selfsuite_dagster.records.analysis import Estimate, Method, Outcomes
from selfsuite_dagster.records.errors import BadInput

PartlyMatched = Literal["refuse", "shared", "welch"]


class Cell(NamedTuple):
    repeat: str
    world: str
    task: str


Results = Mapping[Cell, float]


class Contrast(NamedTuple):
    estimate: Estimate
    method: Method
    gained: int | None = None
    lost: int | None = None


def results_of(outcomes: Iterable[Outcomes]) -> Results:
    return {Cell(part.repeat, part.world, task): value for part in outcomes for task, value in part.values.items()}


def repeat_means(results: Results) -> list[float]:
    """Each repeat's mean over the tasks of all its worlds."""
    by_repeat = defaultdict(list)
    for cell, value in results.items():
        by_repeat[cell.repeat].append(value)
    return [fmean(values) for values in by_repeat.values()]


def changes(ours: Results, theirs: Results) -> Results:
    """The difference on each task that both arms ran."""
    return {cell: value - theirs[cell] for cell, value in ours.items() if cell in theirs}


def refuse_partly_matched(arms: Mapping[str, Results]) -> None:
    (arm, ours), (baseline, theirs) = arms.items()
    shared, odd = ours.keys() & theirs.keys(), ours.keys() ^ theirs.keys()
    if shared and odd:
        cell = min(odd)
        lacking = baseline if cell in ours else arm
        raise BadInput(
            f"The tasks of {arm!r} and {baseline!r} are only partly matched: {len(shared)} results are in both and "
            f"{len(odd)} in only one. For example, {lacking!r} lacks task {cell.task!r} of repeat {cell.repeat!r}. "
            "Complete the results, or give `compare` --partly-matched shared (pair what both have) or "
            "--partly-matched welch (use all, unpaired)."
        )


def contrast(arms: Mapping[str, Results], independent: bool, partly_matched: PartlyMatched = "refuse") -> Contrast:
    """The first of two arms less the second."""
    if partly_matched == "refuse":
        refuse_partly_matched(arms)
    ours, theirs = arms.values()
    shared, odd = changes(ours, theirs), len(ours.keys() ^ theirs.keys())
    if not odd:
        return _paired(shared, independent)
    if not shared or partly_matched == "welch":
        return _unmatched(ours, theirs, independent)
    paired = _paired(shared, independent)
    return paired._replace(estimate=noted(paired.estimate, f"unmatched results left out: {odd}"))


def _paired(shared: Results, independent: bool) -> Contrast:
    differences, by_repeat = list(shared.values()), repeat_means(shared)
    gained, lost = sum(change > 0 for change in differences), sum(change < 0 for change in differences)
    if len(by_repeat) > 1:
        return Contrast(estimate(by_repeat), "paired by repeat", gained, lost)
    if independent:
        by_task = noted(estimate(differences), "task-level: one repeat, with tasks taken as independent")
        return Contrast(by_task, "paired by task", gained, lost)
    coupled = Estimate(n=1, mean=by_repeat[0], note="one repeat of tasks that depend on each other gives no interval")
    return Contrast(coupled, "paired by repeat", gained, lost)


def _unmatched(ours: Results, theirs: Results, independent: bool) -> Contrast:
    our_means, their_means = repeat_means(ours), repeat_means(theirs)
    if independent and len(our_means) == len(their_means) == 1:
        by_task = welch(list(ours.values()), list(theirs.values()))
        return Contrast(noted(by_task, "task-level Welch's test: the tasks are not matched"), "Welch by task")
    return Contrast(noted(welch(our_means, their_means), "Welch's test: the tasks are not matched"), "Welch by repeat")


def over_replays(results: Results, independent: bool) -> Estimate:
    """The mean where repeats replay the same trials. A task counts once, however often it was judged."""
    mean = fmean(results.values())
    if not independent:
        return Estimate(n=1, mean=mean, note="replayed trials beside tasks that depend on each other give no interval")
    residuals: dict[tuple[str, str], float] = defaultdict(float)
    for cell, value in results.items():
        residuals[cell.world, cell.task] += value - mean
    # These are the tasks' means, scaled about the mean where worlds differ in how often a task is met.
    by_task = [mean + residual * len(residuals) / len(results) for residual in residuals.values()]
    return noted(estimate(by_task), "task-level: the repeats replay the same trials")


def noted(value: Estimate, note: str) -> Estimate:
    return value.model_copy(update={"note": "; ".join(filter(None, [value.note, note]))})
