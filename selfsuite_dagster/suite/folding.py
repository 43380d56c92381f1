"""Folds the judges' verdicts into one: vetoes first, then the aggregate against the threshold."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from selfsuite_dagster.records.suite import Aggregation, Judge, Suite
from selfsuite_dagster.records.verdict import JudgeVerdict

NEUTRAL_SCORE = 0.5
DIGITS = 9
"""Scores are compared at this precision, so that the mean of 0.7 and 0.1 reaches 0.4."""

Outcome = Literal["pass", "fail", "unknown"]


def fold(suite: Suite, verdicts: Sequence[JudgeVerdict], missing_actions: Sequence[str] = ()) -> tuple[Outcome, float]:
    """The outcome and the score. A judge that abstained, or that the suite does not hold, is left out."""
    answers = {verdict.judge: verdict for verdict in verdicts if not verdict.abstained}
    heard = [(judge, answers[judge.name]) for judge in suite.judges if judge.name in answers]
    soft = [(judge, verdict) for judge, verdict in heard if judge.folding == "soft"]
    score = _aggregate(suite.aggregation, soft or heard) if heard else NEUTRAL_SCORE

    vetoed = any(judge.folding == "veto" and not verdict.passed for judge, verdict in heard)
    if missing_actions or vetoed or (soft and score < round(suite.threshold, DIGITS)):
        return "fail", score
    silent_veto = any(judge.folding == "veto" and judge.name not in answers for judge in suite.judges)
    return "unknown" if silent_veto or not heard else "pass", score


def _aggregate(rule: Aggregation, heard: Sequence[tuple[Judge, JudgeVerdict]]) -> float:
    scores = [verdict.score for _, verdict in heard]
    weights = [judge.weight for judge, _ in heard] if rule == "weighted" else None
    return round(min(scores) if rule == "min" else fmean(scores, weights), DIGITS)
