"""What a gate says about an attempt."""

from typing import Literal

from selfsuite_dagster.records.base import Record


class BriefItem(Record):
    kind: Literal["success_criterion", "required_evidence", "ordering", "constraint"]
    text: str
    quote: str


class Brief(Record):
    items: tuple[BriefItem, ...]
    dropped: tuple[BriefItem, ...] = ()
    """Items whose quote is not in the instruction, or that grounding found unsupported."""


class JudgeVerdict(Record):
    judge: str
    passed: bool
    score: float
    reason: str
    abstained: Literal["no_state", "unreadable"] | None = None


class Verdict(Record):
    outcome: Literal["pass", "fail", "unknown"]
    score: float
    judges: tuple[JudgeVerdict, ...] = ()
    brief: Brief | None = None
    missing_actions: tuple[str, ...] = ()
    """Required actions that the brief's gate found never occurred."""
