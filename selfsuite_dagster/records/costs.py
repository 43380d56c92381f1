"""What the model calls cost. Tokens and dollars are None where they are unknown, never 0."""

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
