"""A retry arm's judges and selector against ground truth (SelfSuite, section 7.3)."""

from collections.abc import Sequence

from selfsuite_dagster.analysis.statistics import mean_of
from selfsuite_dagster.records.diagnostics import ArmInWorld, CalibrationOutcome, Judging
from selfsuite_dagster.records.scores import AttemptScore, TaskScore
from selfsuite_dagster.records.suite import Calibration, Suite


def judging(where: ArmInWorld, tasks: Sequence[TaskScore], suites: Sequence[Suite] = ()) -> Judging:
    attempts = [attempt for task in tasks for attempt in task.attempts]
    decided = [attempt for attempt in attempts if attempt.verdict in ("pass", "fail")]
    right = [attempt for attempt in decided if attempt.success is True]
    wrong = [attempt for attempt in decided if attempt.success is False]
    shapes = {shape_of(suite) for suite in suites}
    return Judging(
        **where.model_dump(),
        suite="varies by repeat" if len(shapes) > 1 else "".join(shapes),
        tasks=len(tasks),
        attempts=len(attempts),
        retried=mean_of(len(task.attempts) > 1 for task in tasks),
        judged_pass=mean_of(task.submitted.verdict == "pass" for task in tasks if task.submitted.verdict),
        verdicts=sum(attempt.judge_verdicts for attempt in attempts),
        abstentions=sum(attempt.abstentions for attempt in attempts),
        unknown=sum(attempt.verdict == "unknown" for attempt in attempts),
        false_positive_rate=mean_of(attempt.verdict == "pass" for attempt in wrong),
        false_negative_rate=mean_of(attempt.verdict == "fail" for attempt in right),
        discrimination=_discrimination(right, wrong),
        **_selection([task for task in tasks if task.submitted.success is not None]),
    )


def _discrimination(right: Sequence[AttemptScore], wrong: Sequence[AttemptScore]) -> float | None:
    high, low = (mean_of(attempt.judge_score for attempt in attempts) for attempts in (right, wrong))
    return None if high is None or low is None else high - low


def _selection(tasks: Sequence[TaskScore]) -> dict[str, float | None]:
    """What retrying and choosing won, over the tasks that have ground truth."""
    solvable = [task for task in tasks if any(attempt.success for attempt in task.attempts)]
    differing = [task for task in solvable if not all(attempt.success for attempt in task.attempts)]
    headroom = sum(not task.attempts[0].success for task in differing)
    gained = sum(not task.attempts[0].success for task in differing if task.submitted.success)
    lost = sum(not task.submitted.success for task in differing if task.attempts[0].success)
    measures = {
        "first": mean_of(task.attempts[0].success for task in tasks),
        "deployed": mean_of(task.submitted.success for task in tasks),
        "best": len(solvable) / len(tasks) if tasks else None,
        "retry_gain": (gained - lost) / len(tasks) if tasks else None,
        "gained": gained,
        "lost": lost,
        "differing": len(differing),
        "selector_accuracy": mean_of(task.submitted.success for task in differing),
        "headroom_won": (gained - lost) / headroom if headroom else None,
    }
    return measures if tasks else dict.fromkeys(measures)


def calibration_outcome(asset: str, world: str, calibration: Calibration) -> CalibrationOutcome:
    return CalibrationOutcome(
        asset=asset,
        world=world,
        authored_agreement=calibration.authored_gate.agreement,
        proposal_agreement=calibration.proposal_gate.agreement if calibration.proposal_gate else None,
        decision=calibration.decision,
        frozen=shape_of(calibration.suite),
    )


def shape_of(suite: Suite) -> str:
    return f"{len(suite.judges)}, {suite.aggregation}, {suite.threshold:.2f}"
