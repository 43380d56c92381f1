"""The `numeric` proposer: CMA-ES on a program's constants, with no model."""

import math
from collections.abc import Sequence

from selfsuite_dagster.evolution.constants import numbers_of, with_constants
from selfsuite_dagster.evolution.loop import Proposal, Trial, best_of
from selfsuite_dagster.records.candidate import Candidate

POPULATION = 6
SPREAD = 0.35
"""Of the first generation, in the natural logarithm of each constant. So a constant keeps its sign."""
SCALE_OF_ZERO = 0.3
"""A constant that starts at 0 moves on a plain scale instead."""


def tune(trials: Sequence[Trial], seed: int) -> Proposal:
    """The optimiser is rebuilt from the trials each time, so there is no state to keep or to resume."""
    import numpy as np
    from cmaes import CMA

    rewritten = max(index for index, trial in enumerate(trials) if trial.candidate.proposer != "numeric")
    base = best_of(trials[: rewritten + 1]).candidate.code
    origin = {name: value for name, value in numbers_of(base).items() if value == 0 or 1e-50 < abs(value) < 1e50}
    if not origin:
        return Proposal(proposer="numeric", summary="", code=base, problem="It has no upper-case numbers to tune.")

    tried = [trial.candidate for trial in trials[rewritten + 1 :]]
    points = [[_to_point(numbers_of(each.code)[name], start) for name, start in origin.items()] for each in tried]
    losses = [(np.array(point), _loss(each)) for point, each in zip(points, tried, strict=True)]
    optimiser = CMA(np.zeros(len(origin)), SPREAD, seed=seed, population_size=POPULATION)
    for end in range(POPULATION, len(tried) + 1, POPULATION):
        optimiser.tell(losses[end - POPULATION : end])

    values = {
        name: _to_value(float(x), start) for (name, start), x in zip(origin.items(), optimiser.ask(), strict=True)
    }
    summary = ", ".join(f"{name} = {value}" for name, value in values.items())
    return Proposal(proposer="numeric", summary=summary, code=with_constants(base, values))


def _loss(candidate: Candidate) -> float:
    return 1 if candidate.rejection or candidate.score is None else -candidate.score


def _to_value(x: float, start: float) -> float:
    value = start * math.exp(max(-20, min(20, x))) if start else x * SCALE_OF_ZERO
    if isinstance(start, int):
        return round(value) or (start > 0) - (start < 0)
    return float(f"{value:.4g}")


def _to_point(value: float, start: float) -> float:
    return math.log(value / start) if start else value / SCALE_OF_ZERO
