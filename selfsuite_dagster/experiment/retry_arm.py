"""An arm of the retry loop: a gate, a number of attempts, a selector, a memory and a learning signal."""

from typing import Literal

from pydantic import Field

from selfsuite_dagster.experiment.arm import Arm


class RetryArm(Arm):
    gate: Literal["none", "suite", "evolved", "random", "always"] = "none"
    """What decides that an attempt is retried."""
    attempts: int = Field(1, ge=1, le=20)
    selector: Literal["keep_best", "pairwise", "random", "last"] = "keep_best"
    margin: float = Field(0.30, ge=0, le=1)
    rate_of: str | None = None
    """The arm whose share of retried tasks the `random` gate matches."""

    suite: Literal["authored", "calibrated"] = "authored"
    pinned_suite: str | None = None
    """A suite file to use as it stands."""
    self_critique: bool = False
    monolithic: bool = False
    brief: bool = True
    briefing: bool = False
    """Show the agent the brief before it acts."""
    revise_every: int | None = Field(None, ge=1)

    memory: Literal["none", "lessons", "playbook"] = "none"
    signal: Literal["none", "self", "gate", "suite", "oracle"] = "none"
    """What grades a task for memory. With `none`, memory is frozen."""
    warm: bool = False
    polarity: Literal["balanced", "default", "positive", "negative"] = "balanced"
    playbook: Literal["delta", "collapsing"] = "delta"
    playbook_tokens: int = Field(8000, ge=100)

    thrifty: bool = False
    """Skip the calls that cannot change the outcome."""

    @property
    def uses_suite(self) -> bool:
        return "suite" in (self.gate, self.signal) or self.memory == "lessons" or self.briefing


_SELFSUITE = RetryArm(gate="suite", attempts=2, memory="lessons", signal="gate")

RETRY_PRESETS: dict[str, RetryArm] = {
    "plain": RetryArm(),
    "selfsuite": _SELFSUITE,
    "selfsuite_calibrated": _SELFSUITE.model_copy(update={"suite": "calibrated", "regime": "expert-onboarded"}),
}
