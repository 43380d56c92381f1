"""The programs that a search went through, and what was seen of them (JET, section 3)."""

from typing import Any, Literal

from pydantic import Field, JsonValue

from selfsuite_dagster.records.attempt import Attempt, Ending
from selfsuite_dagster.records.base import Record

Trajectory = dict[str, Any]
"""All that a judge sees: `instruction`, `steps` (each an `observation` and the `action` taken on it) and
`final_observation`."""


class Judgement(Record):
    score: float = Field(ge=0, le=1)
    passed: bool
    failure: str
    reason: str
    repair: str
    crashed: bool = False
    """The judge's code failed on this trajectory, or could not read its model's reply. That counts as a score of 0."""


class Candidate(Record):
    """One round's program. Round 0 is the start."""

    round: int
    parent: int | None = None
    """The round that `diff` starts from."""
    proposer: Literal["start", "model", "numeric"] = "start"
    summary: str = ""
    """What its proposer says that it changed."""
    code: str
    diff: str = ""
    score: float | None = None
    """What the search maximises: an agent program's mean judge score, or a judge's 1 − training MAE.
    None if it did not run."""
    rejection: str | None = None
    """Why it was not eligible, whatever its score."""
    promoted: bool = False


class Outcome(Record):
    """How one of a program's episodes ended."""

    task: str
    end_state: JsonValue
    crashed: bool = False
    judge_score: float | None = None
    judge_crashed: bool = False

    def as_attempt(self) -> Attempt:
        """The form in which ground truth scores it."""
        ending: Ending = "error_limit" if self.crashed else "agent_stop"
        return Attempt(task=self.task, request="", messages=(), ending=ending, end_state=self.end_state)


class Campaign(Record):
    """One search for an agent program: a search arm's deployment, or the making of its warm start."""

    candidates: tuple[Candidate, ...]
    outcomes: tuple[tuple[Outcome, ...], ...]
    """For each candidate, its episodes; none if it did not run."""

    @property
    def selected(self) -> Candidate:
        return next(candidate for candidate in reversed(self.candidates) if candidate.promoted)
