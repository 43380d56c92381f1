"""Ground truth applied to a deployment, after the fact."""

from typing import Literal

from pydantic import Field

from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.judge import Fidelity


class AttemptScore(Record):
    reward: float | None
    """None in a world without ground truth."""
    success: bool | None
    ending: str
    verdict: Literal["pass", "fail", "unknown"] | None = None
    judge_score: float | None = None
    judge_verdicts: int = 0
    abstentions: int = 0


class TaskScore(Record):
    task: str
    attempts: tuple[AttemptScore, ...]
    kept: int = 0

    @property
    def submitted(self) -> AttemptScore:
        return self.attempts[self.kept]


class CandidateScore(Record):
    """One program of a search arm's campaign. Round 0 is the start."""

    round: int
    judge_score: float | None
    reward: float | None
    """Mean true reward on the adaptation tasks; None if the program did not run."""
    exact_success: float | None
    promoted: bool
    cross_scores: dict[str, float] = Field(default_factory=dict)
    """Its mean score under other judges, by name."""


class Scores(Record):
    """One arm, world and repeat. A search arm's tasks are those of its selected program."""

    tasks: tuple[TaskScore, ...]
    candidates: tuple[CandidateScore, ...] = ()
    held_out: tuple[TaskScore, ...] = ()
    held_out_at_start: tuple[TaskScore, ...] = ()
    fidelity: tuple[Fidelity, ...] = ()
    """Of a search arm's own judge and its cross judges, episode by episode."""
