"""Means with 95% t intervals, Welch's test, Holm's adjustment and pass^k."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean, stdev

from selfsuite_dagster.records.analysis import Estimate

ALPHA = 0.05
ROUNDING = 1e-12
"""Anything smaller is floating-point noise: 0.3 − 0.1 is not quite 0.4 − 0.2."""


def mean_of(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are known, if any is."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def estimate(values: Sequence[float], of: str = "differences") -> Estimate:
    """The mean, with a one-sample t test against zero. On differences, that is the paired test."""
    n, mean = len(values), fmean(values)
    if n < 2:
        return Estimate(n=n, mean=mean, note="one value gives no interval")
    sd = stdev(values)
    if sd < ROUNDING:
        return Estimate(n=n, mean=mean, sd=0, note=f"the {of} do not vary, so there is no interval")
    return _t_test(Estimate(n=n, mean=mean, sd=sd), error=sd / math.sqrt(n), freedom=n - 1)


def welch(ours: Sequence[float], theirs: Sequence[float]) -> Estimate:
    """The difference of two unmatched means. It has no SD, since nothing is paired."""
    point = Estimate(n=min(len(ours), len(theirs)), mean=fmean(ours) - fmean(theirs))
    if point.n < 2:
        return point.model_copy(update={"note": "Welch's test needs two values from each arm"})
    a, b = (stdev(values) ** 2 / len(values) for values in (ours, theirs))
    if math.sqrt(a + b) < ROUNDING:
        return point.model_copy(update={"note": "neither arm varies, so there is no interval"})
    freedom = (a + b) ** 2 / (a**2 / (len(ours) - 1) + b**2 / (len(theirs) - 1))
    return _t_test(point, error=math.sqrt(a + b), freedom=freedom)


def _t_test(point: Estimate, error: float, freedom: float) -> Estimate:
    from scipy.special import stdtr, stdtrit

    margin = float(stdtrit(freedom, 1 - ALPHA / 2)) * error
    p = 2 * float(stdtr(freedom, -abs(point.mean) / error))
    return point.model_copy(update={"ci_low": point.mean - margin, "ci_high": point.mean + margin, "p": p})


def holm(ps: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    adjusted, floor = [0.0] * len(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        adjusted[index] = floor = max(floor, min(1.0, (len(ps) - rank) * ps[index]))
    return adjusted


def pass_hat_k(trials: Sequence[Sequence[bool]]) -> list[float]:
    """The chance that k trials of a task all succeed, from k = 1 up to the fewest trials of any task."""
    return [
        fmean(math.comb(sum(task), k) / math.comb(len(task), k) for task in trials)
        for k in range(1, min(map(len, trials)) + 1)
    ]
