"""Finds the attempts on which a suite's judges disagreed, for windowed co-evolution. It needs no label."""

from collections.abc import Iterable

from selfsuite_dagster.records import views
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.deployment import TaskRun
from selfsuite_dagster.records.verdict import Verdict

MOST_DISPUTES = 5


def disputes(runs: Iterable[TaskRun]) -> list[str]:
    """The latest disputed attempts, as the architect sees them."""
    judged = [(made.attempt, made.verdict) for run in runs for made in run.attempts if made.verdict]
    disputed = [(attempt, verdict) for attempt, verdict in judged if len({p for _, p, _ in _opinions(verdict)}) > 1]
    return [_shown(attempt, verdict) for attempt, verdict in disputed[-MOST_DISPUTES:]]


def _opinions(verdict: Verdict) -> list[tuple[str, bool, str]]:
    """Who said what, and why. The brief's gate has a voice when it objects."""
    judges = [(judge.judge, judge.passed, judge.reason) for judge in verdict.judges if not judge.abstained]
    return judges + [("the brief's check of required actions", False, action) for action in verdict.missing_actions]


def _shown(attempt: Attempt, verdict: Verdict) -> str:
    opinions = (f"{name} {'passed' if passed else 'failed'} it: {why}" for name, passed, why in _opinions(verdict))
    parts = [
        views.transcript(attempt),
        views.block("state", views.state_text(attempt)),
        views.listed("verdicts", opinions),
    ]
    return views.block("disputed_attempt", "\n".join(parts))
