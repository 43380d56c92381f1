"""What the analysis finds. Rates and differences are fractions, and None is what could not be measured."""

from collections.abc import Iterable
from typing import Literal

from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.labels import Regime

Metric = Literal["success", "reward"]
Method = Literal["paired by repeat", "paired by task", "Welch by repeat", "Welch by task"]
OVERALL = "overall"


class ArmDesign(Record):
    worlds: tuple[str, ...]
    regime: Regime | None = None
    """None for results from elsewhere."""
    metric: Metric = "success"
    independent: bool = True
    """Nothing passes from one task to the next, so a task may be the unit where there is one repeat."""
    model: str = ""
    signal: str = ""


class Design(Record):
    """All that the analysis needs to know of an experiment."""

    arms: dict[str, ArmDesign]
    groups: dict[str, str]
    """The group of each world."""
    baseline: str
    pairs: tuple[tuple[str, str], ...] = ()
    simulated: bool = False
    without_copies: tuple[str, ...] = ()
    """Worlds in which arms inherit one real attempt, and so cannot be told apart."""
    replayed: tuple[str, ...] = ()
    """Recorded worlds in which every repeat meets the same trials, so that repeats are no new evidence."""

    @property
    def compared(self) -> list[tuple[str, str]]:
        wanted = [(arm, self.baseline) for arm in self.arms] + list(self.pairs)
        return [pair for pair in dict.fromkeys(wanted) if pair[0] != pair[1] and set(pair) <= set(self.arms)]

    def replays(self, worlds: Iterable[str]) -> bool:
        return any(world in self.replayed for world in worlds)


class Outcomes(Record):
    """One arm's success or reward on each task of one world and repeat."""

    arm: str
    world: str
    repeat: str
    values: dict[str, float]
    """Empty in a world without ground truth."""


class Estimate(Record):
    n: int
    mean: float
    sd: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None
    note: str = ""
    """Why there is no interval, or what limits it."""


class ArmMean(Estimate):
    arm: str
    regime: Regime | None
    group: str
    metric: Metric
    tasks: int
    only_in: tuple[str, ...] = ()
    """The worlds that it covers, where those are not the whole group."""


class Comparison(Estimate):
    arm: str
    regime: Regime | None
    baseline: str
    baseline_regime: Regime | None
    group: str
    metric: Metric
    method: Method
    gained: int | None
    lost: int | None
    p_holm: float | None = None
    verdict: Literal["better", "worse", "inconclusive", "no claim"] = "inconclusive"


class Difference(Record):
    arm: str
    regime: Regime | None
    baseline: str
    mean: float
    gained: tuple[str, ...]
    lost: tuple[str, ...]


class PairedDifferences(Record):
    outcomes: tuple[Outcomes, ...]
    differences: tuple[Difference, ...]
    notices: tuple[str, ...]


class Statistics(Record):
    means: tuple[ArmMean, ...]
    comparisons: tuple[Comparison, ...]
    notices: tuple[str, ...] = ()
