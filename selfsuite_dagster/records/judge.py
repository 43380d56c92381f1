"""Executable judges, the trajectories on which they evolve, and how well they predict (JET, section 3.2)."""

from typing import Literal

from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.candidate import Candidate, Trajectory

Part = Literal["train", "validation", "holdout"]
TargetPart = Literal["all programs", "selected program"]
"""A campaign's episodes on the adaptation tasks."""


class SourceTrajectory(Record):
    part: Part
    trajectory: Trajectory
    attempt: Attempt
    """What ground truth scores. No judge or proposer sees it."""


class SourceTrajectories(Record):
    """Their labels are stored apart, in the same order."""

    trajectories: tuple[SourceTrajectory, ...]


class FrozenJudge(Record):
    code: str
    """Python that defines `extract`, `assess` and `adjust`."""
    without: Literal["assess", "adjust"] | None = None
    calibration: tuple[tuple[float, float], ...] = ()
    """Points of a rising map from its scores to rewards."""


class Errors(Record):
    trajectories: int
    mae: float | None
    bias: float | None
    """Mean prediction less reward. Both are None where there are no trajectories."""


class Fidelity(Record):
    """One judge's predictions against true rewards."""

    judge: str
    part: Part | TargetPart
    trajectories: int
    crashes: int = 0
    """Trajectories on which the judge failed. Each counts as a score of 0."""
    mae: float
    spearman: float | None
    """None where the predictions or the rewards do not vary."""
    zero: Errors
    partial: Errors
    exact: Errors
    """Where the reward is 0, in between, and 1."""


class EvolvedJudge(Record):
    judge: FrozenJudge
    selected: int
    """The round with the lowest validation MAE."""
    candidates: tuple[Candidate, ...]
    validation_mae: tuple[float | None, ...]
    """For each candidate; None if it was rejected."""
    fidelity: tuple[Fidelity, ...]
    """Of `evolved`, `seed` and `constant`, the median training reward."""


class JudgeControls(Record):
    fidelity: tuple[Fidelity, ...]
