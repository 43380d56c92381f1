"""What model calls cost, and would cost. Tokens and dollars are None where they are unknown, never 0."""

from typing import NamedTuple

from selfsuite_dagster.records.base import Record


class Spend(Record):
    calls: int
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    usd: float | None


class RoleCost(Record):
    arm: str
    world: str
    role: str
    spend: Spend


class ArmCost(Record):
    arm: str
    spend: Spend
    """As if the arm had run alone."""
    solved: int | None
    usd_per_solved: float | None


class Costs(Record):
    arms: tuple[ArmCost, ...]
    by_role: tuple[RoleCost, ...]
    shared: Spend
    """The calls behind the current results, each counted once."""
    spent: Spend
    """All that the journal holds, earlier versions of the experiment included."""
    notices: tuple[str, ...] = ()
    """Settings that an endpoint refused and what was sent instead, and signs of truncation."""


class Range(NamedTuple):
    low: float
    high: float

    def times(self, other: "Range") -> "Range":
        return Range(self.low * other.low, self.high * other.high)

    def scaled(self, factor: float) -> "Range":
        return Range(self.low * factor, self.high * factor)


class Expected(Record):
    calls: Range
    usd: Range | None


class AssetPlan(Record):
    asset: str
    partitions: int
    """How many are stale or missing."""
    alone: Expected


class Detectable(Record):
    group: str
    arm: str
    baseline: str
    tasks: int
    effect: float | None
    """As a fraction."""
    basis: str


class Plan(Record):
    """What a run would do."""

    assets: tuple[AssetPlan, ...]
    total: Expected
    calls_in_history: int
    budget_left_usd: float | None
    detectable: tuple[Detectable, ...]
