"""The one search loop, by which both judges and agent programs evolve (JET, equation 2)."""

import ast
import difflib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from selfsuite_dagster.evolution.constants import UNPARSABLE
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.candidate import Candidate, Outcome

MAX_CODE_CHARACTERS = 100_000


class Proposal(Record):
    proposer: Literal["model", "numeric"]
    summary: str
    code: str
    problem: str | None = None
    """Why there is nothing new to evaluate."""


@dataclass(frozen=True)
class Evaluation:
    score: float | None = None
    rejection: str | None = None
    evidence: str = ""
    """What its proposer is shown of how it did."""
    outcomes: tuple[Outcome, ...] = ()


@dataclass(frozen=True)
class Trial:
    candidate: Candidate
    evaluation: Evaluation


Propose = Callable[[int, Sequence[Trial]], Awaitable[Proposal]]
"""From the round's number and the trials that the proposer may know of."""


class Evaluate(Protocol):
    async def __call__(self, code: str, *, is_start: bool) -> Evaluation:
        """The start cannot be rejected, so a crash costs it only the episode."""


async def evolve(start: str, rounds: int, propose: Propose, evaluate: Evaluate, best_of_n: bool = False) -> list[Trial]:
    """Proposals and evaluations are journalled, so a killed search replays to its round at no cost."""
    first = await evaluate(start, is_start=True)
    trials = [Trial(Candidate(round=0, code=start, score=first.score, promoted=True), first)]
    for number in range(1, rounds + 1):
        known = trials[:1] if best_of_n else trials
        parent = best_of(known).candidate
        proposal = await propose(number, known)
        problem = proposal.problem or _problem(proposal.code, parent.code)
        evaluation = Evaluation(rejection=problem) if problem else await evaluate(proposal.code, is_start=False)
        candidate = Candidate(
            round=number,
            parent=parent.round,
            proposer=proposal.proposer,
            summary=proposal.summary,
            code=proposal.code,
            diff=_diff(parent.code, proposal.code),
            score=evaluation.score,
            rejection=evaluation.rejection,
            promoted=_beats(evaluation, best_of(trials).evaluation),
        )
        trials.append(Trial(candidate, evaluation))
    return trials


def best_of(trials: Sequence[Trial]) -> Trial:
    return next(trial for trial in reversed(trials) if trial.candidate.promoted)


def _beats(challenger: Evaluation, incumbent: Evaluation) -> bool:
    if challenger.rejection or challenger.score is None or incumbent.score is None:
        return False
    return challenger.score > incumbent.score


def _problem(code: str, parent: str) -> str | None:
    if len(code) > MAX_CODE_CHARACTERS:
        return f"It is longer than {MAX_CODE_CHARACTERS:,} characters."
    try:
        unchanged = ast.dump(ast.parse(code, "<program>")) == ast.dump(ast.parse(parent))
    except UNPARSABLE as error:
        return f"It is not valid Python. {type(error).__name__}: {error}"
    return "It is unchanged, but for comments and layout." if unchanged else None


def _diff(before: str, after: str) -> str:
    return "\n".join(difflib.unified_diff(before.splitlines(), after.splitlines(), "before", "after", lineterm=""))
