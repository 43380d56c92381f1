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
    unreadable: bool = False
    """The model gave no usable brief or grounding, so the judges went without one."""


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

    @property
    def findings(self) -> tuple[str, ...]:
        """Why the attempt failed. Where only the threshold failed it, the lowest score has the reason."""
        if self.outcome != "fail":
            return ()
        heard = sorted((judge for judge in self.judges if not judge.abstained), key=lambda judge: judge.score)
        objections = (*self.missing_actions, *(judge.reason for judge in heard if not judge.passed))
        return objections or tuple(judge.reason for judge in heard[:1])
