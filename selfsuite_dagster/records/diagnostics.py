"""What ground truth shows, after the fact, about an arm's judges and selection, and the summary of it all."""

import base64

from selfsuite_dagster.records.analysis import ArmMean, Design, Estimate, Statistics
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.judge import Fidelity
from selfsuite_dagster.records.labels import Regime


class ArmInWorld(Record):
    arm: str
    regime: Regime | None
    world: str


class Judging(ArmInWorld):
    """A retry arm's attempts in one world, over all repeats."""

    suite: str
    tasks: int
    attempts: int
    retried: float | None
    judged_pass: float | None
    verdicts: int
    abstentions: int
    unknown: int
    false_positive_rate: float | None
    false_negative_rate: float | None
    discrimination: float | None
    first: float | None
    deployed: float | None
    best: float | None
    retry_gain: float | None
    gained: int | None
    lost: int | None
    differing: int | None
    """Tasks with both a right and a wrong attempt."""
    selector_accuracy: float | None
    headroom_won: float | None


class CalibrationOutcome(Record):
    asset: str
    world: str
    regime: Regime = "expert-onboarded"
    authored_agreement: float
    proposal_agreement: float | None
    decision: str
    frozen: str


class Selection(ArmInWorld):
    """How well one judge picks among a search arm's candidates. Means over campaigns."""

    judge: str
    score_error: float | None
    """The mean gap between a candidate's mean score and its mean reward."""
    selected: float
    regret: float
    rounds_with_regret: float
    largest_regret: float


class TargetFidelity(Fidelity, ArmInWorld):
    """One judge's predictions on a search arm's episodes. Errors are means over campaigns, and counts are sums."""


class Search(ArmInWorld):
    """A search arm's campaigns in one world. Means over campaigns."""

    initial: float
    selected: Estimate
    gain: float
    oracle_best: float
    regret: float
    judge_score: float | None
    exact_success: float | None
    held_out: Estimate | None
    held_out_success: float | None
    held_out_gain: Estimate | None
    incumbent_curve: tuple[float, ...]
    best_curve: tuple[float, ...]


class Diagnostics(Record):
    judging: tuple[Judging, ...] = ()
    calibrations: tuple[CalibrationOutcome, ...] = ()
    searches: tuple[Search, ...] = ()
    selections: tuple[Selection, ...] = ()
    predictions: tuple[TargetFidelity, ...] = ()
    notices: tuple[str, ...] = ()


class Plot(Record):
    name: str
    title: str
    svg: str

    @property
    def path(self) -> str:
        return f"figures/{self.name}.svg"

    @property
    def data_url(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


class Summary(Statistics):
    design: Design
    world_means: tuple[ArmMean, ...]
    diagnostics: Diagnostics
    plots: tuple[Plot, ...] = ()


class SelectorRow(ArmInWorld):
    differing: int | None
    selector_accuracy: float | None
    headroom_won: float | None
    selector_calls: int
    judging_calls: int
    """Briefs and verdicts."""
    calls: int


class JudgeFidelity(Fidelity):
    asset: str
    world: str
    regime: Regime = "source-labelled"


class Report(Record):
    html: str
    files: dict[str, str]
    """Its tables and figures that need more than the summary, by path."""
    holdout: tuple[JudgeFidelity, ...] = ()
    """What the terminal shows of evolved judges and their controls."""
