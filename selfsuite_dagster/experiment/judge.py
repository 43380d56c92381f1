"""How judges evolve (JET's stage 1), and which are reported."""

from typing import Literal

from pydantic import Field

from selfsuite_dagster.records.base import Record

JudgeName = Literal[
    "evolved", "seed", "rubric", "calibrated_rubric", "prompt_only", "deterministic", "unadjusted", "written"
]
Proposer = Literal["model", "numeric", "alternating"]


class SearchSettings(Record):
    """What both stages' searches share."""

    proposer: Proposer = "model"
    tuning_rounds: int = Field(6, ge=1)
    """How many numeric rounds follow each of the model's rewrites, when they alternate."""


class JudgeSettings(SearchSettings):
    rounds: int = Field(20, ge=0, le=1000)
    model_call: bool = True
    """Without it the seed and evolved judges are code alone, and cost nothing to run."""
    worlds: tuple[str, ...] = ()
    """Where a judge evolves even if no arm needs it."""
    controls: tuple[JudgeName, ...] = ()
    """Judges to measure on those worlds' holdout."""
