"""The suite that the architect authors (SelfSuite, section 4.1)."""

from typing import Literal, Self

from pydantic import Field, model_validator

from selfsuite_dagster.records.base import Record, repeated

Aggregation = Literal["min", "mean", "weighted"]


class Judge(Record):
    name: str
    system_prompt: str
    user_template: str
    """Text with the slots {task}, {trajectory}, {policy}, {tools}, {lessons}, {brief} and {state}."""
    weight: float = Field(gt=0, le=1000)
    folding: Literal["veto", "soft"]


class Family(Record):
    name: str
    description: str


class RetryPolicy(Record):
    attempts: int = Field(ge=1)
    feedback: str
    """How feedback for a second attempt should be formed."""


class Suite(Record):
    judges: tuple[Judge, ...] = Field(min_length=1, max_length=8)
    """Few, since calibration tries every subset."""
    brief_policy: str
    aggregation: Aggregation
    threshold: float = Field(ge=0, le=1)
    families: tuple[Family, ...] = Field(min_length=1)
    retry: RetryPolicy

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for kind, parts in (("judges", self.judges), ("families", self.families)):
            if doubled := repeated(part.name for part in parts):
                raise ValueError(f"two {kind} are named {doubled[0]!r}")
        return self


class Confusion(Record):
    """A suite's verdicts against labels, in attempts. Positive means passed."""

    true_positives: int
    false_positives: int
    true_negatives: int
    false_negatives: int

    @property
    def agreement(self) -> float:
        right = self.true_positives + self.true_negatives
        return right / max(1, right + self.false_positives + self.false_negatives)


class Calibration(Record):
    """The outcome of Algorithm 1."""

    suite: Suite
    """The frozen result: the proposal if it was accepted, else the authored suite."""
    decision: Literal["accepted", "rejected", "no improvement possible"]
    proposal: Suite | None
    eligible_judges: tuple[str, ...]
    fit_tasks: tuple[str, ...]
    gate_tasks: tuple[str, ...]
    authored_fit: Confusion
    authored_gate: Confusion
    proposal_fit: Confusion | None
    proposal_gate: Confusion | None
