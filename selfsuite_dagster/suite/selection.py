"""Keep-best, the do-no-harm rule that picks the attempt to submit (SelfSuite, section 4.3, step 5)."""

from collections.abc import Sequence
from typing import NamedTuple

from selfsuite_dagster.records.verdict import Verdict
from selfsuite_dagster.suite.folding import DIGITS


class Choice(NamedTuple):
    kept: int
    why: str


def earliest_pass(verdicts: Sequence[Verdict]) -> Choice | None:
    passes = (number for number, verdict in enumerate(verdicts) if verdict.outcome == "pass")
    return next((Choice(number, "It is the earliest attempt that passed.") for number in passes), None)


def challengers(verdicts: Sequence[Verdict]) -> list[int]:
    """The later attempts that may replace the first when none passed. An unknown verdict is no ground to."""
    return [number for number, verdict in enumerate(verdicts) if number and verdict.outcome == "fail"]


def keep_best(verdicts: Sequence[Verdict], margin: float) -> Choice:
    if passed := earliest_pass(verdicts):
        return passed
    best = Choice(0, f"None passed, and no later attempt scored more than {margin:g} above the first.")
    for number in challengers(verdicts):
        score, to_beat = verdicts[number].score, verdicts[best.kept].score
        if round(score - to_beat, DIGITS) > margin:
            best = Choice(number, f"None passed, and its {score:g} beats {to_beat:g} by more than {margin:g}.")
    return best
