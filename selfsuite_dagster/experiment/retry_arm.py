"""An arm of the retry loop: a gate, a number of attempts, a selector, a memory and a learning signal."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import Field, model_validator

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
    """A suite file to use as it stands, in place of the authored or the calibrated suite."""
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
    """Skip the calls that cannot change the outcome, and stop retrying once two attempts agree in effect."""

    @property
    def judged_by(self) -> Literal["suite", "evolved"] | None:
        """What gives each attempt its verdict, for the gate, the selector or memory."""
        if self.gate == "evolved":
            return "evolved"
        selector_asks = self.gate != "none" and self.selector in ("keep_best", "pairwise")
        return "suite" if selector_asks or "suite" in (self.gate, self.signal) else None

    @property
    def gate_judges(self) -> bool:
        return self.gate in ("suite", "evolved")

    @property
    def uses_suite(self) -> bool:
        return self.judged_by == "suite" or self.memory == "lessons" or self.briefing

    @property
    def learns(self) -> bool:
        return self.memory != "none" and self.signal != "none"

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if problem := next(self._contradictions(), None) or next(self._idle_settings(), None):
            raise ValueError(problem)
        return self

    def _contradictions(self) -> Iterator[str]:
        if self.gate in ("random", "always") and self.attempts == 1:
            yield f"`gate: {self.gate}` has nothing to retry with `attempts: 1`"
        if self.gate == "random" and self.rate_of is None:
            yield "`gate: random` needs `rate_of`, the arm whose share of retries it matches"
        if self.signal == "gate" and not self.gate_judges and self.memory != "none":
            yield f"`signal: gate` needs a gate that judges, and `gate: {self.gate}` does not. Use `signal: suite`"
        if self.signal == "suite" and self.gate == "evolved":
            yield "an arm has one judge, so `gate: evolved` cannot go with `signal: suite`. Use `signal: gate`"
        if self.signal == "self" and self.memory == "lessons":
            yield "lessons need an outcome for their ledger, so `signal: self` goes only with `memory: playbook`"
        if self.signal not in ("none", "gate") and self.memory == "none":
            yield f"`signal: {self.signal}` has no effect without a `memory`"
        if self.memory != "none" and self.signal == "none" and not self.warm:
            yield "memory that is neither `warm` nor given a `signal` stays empty"
        if self.monolithic and self.revise_every:
            yield "`revise_every` learns from disagreements between judges, and a `monolithic` suite has one judge"

    def _idle_settings(self) -> Iterator[str]:
        """Settings that would change nothing, so that the arm would not be what its author meant."""
        authored = self.uses_suite and self.pinned_suite is None
        needs = [
            (("attempts", "selector"), self.gate != "none", "a `gate`"),
            (("margin",), self.gate != "none" and self.selector == "keep_best", "a gate and `selector: keep_best`"),
            (("rate_of",), self.gate == "random", "`gate: random`"),
            (("suite", "pinned_suite"), self.uses_suite, "a suite"),
            (("thrifty",), self.uses_suite or self.gate == "evolved", "a suite or an evolved judge"),
            (("self_critique", "monolithic"), authored, "a suite that is authored, not pinned"),
            (("brief", "revise_every"), self.judged_by == "suite", "a suite that judges"),
            (("briefing",), self.brief, "`brief: true`"),
            (("warm",), self.memory != "none", "a `memory`"),
            (("polarity",), self.memory == "lessons", "`memory: lessons`"),
            (("playbook", "playbook_tokens"), self.memory == "playbook", "`memory: playbook`"),
        ]
        for keys, met, need in needs:
            changed = (key for key in keys if getattr(self, key) != RetryArm.model_fields[key].default)
            yield from (f"`{key}` has no effect without {need}" for key in changed if not met)


def _like(arm: RetryArm, **changes: object) -> RetryArm:
    return RetryArm.model_validate(arm.model_dump(exclude_unset=True) | changes)


_EXPERT = "expert-onboarded"
_SELFSUITE = RetryArm(gate="suite", attempts=2, memory="lessons", signal="gate")
_PLUS = _like(_SELFSUITE, selector="pairwise", thrifty=True)
_ACE = RetryArm(memory="playbook", signal="self")
_ACE_CALIBRATED = _like(_ACE, signal="suite", suite="calibrated", regime=_EXPERT)
_ACE_ORACLE = _like(_ACE, signal="oracle", regime="oracle")
_ACE_WARM = _like(_ACE, warm=True, regime=_EXPERT)

RETRY_PRESETS: dict[str, RetryArm] = {
    # Table 3, in its order.
    "plain": RetryArm(),
    "ace_collapsing": _like(_ACE, playbook="collapsing"),
    "ace_collapsing_calibrated": _like(_ACE_CALIBRATED, playbook="collapsing"),
    "ace_collapsing_oracle": _like(_ACE_ORACLE, playbook="collapsing"),
    "ace_collapsing_warm_frozen": _like(_ACE_WARM, playbook="collapsing", signal="none"),
    "ace_collapsing_warm": _like(_ACE_WARM, playbook="collapsing"),
    "ace_collapsing_warm_calibrated": _like(_ACE_CALIBRATED, playbook="collapsing", warm=True),
    "ace_delta": _ACE,
    "ace_delta_calibrated": _ACE_CALIBRATED,
    "ace_delta_oracle": _ACE_ORACLE,
    "ace": _ACE,
    "ace_warm": _ACE_WARM,
    "ace_warm_calibrated": _like(_ACE_CALIBRATED, warm=True),
    "coevolution": _like(_SELFSUITE, revise_every=20),
    "selfsuite": _SELFSUITE,
    "selfsuite_calibrated": _like(_SELFSUITE, suite="calibrated", regime=_EXPERT),
    # The ablations of section 7.2, and the switch that the paper leaves off.
    "selfsuite_one_attempt": _like(_SELFSUITE, attempts=1),
    "selfsuite_no_memory": _like(_SELFSUITE, memory="none", signal="none"),
    "selfsuite_positive_only": _like(_SELFSUITE, polarity="positive"),
    "selfsuite_negative_only": _like(_SELFSUITE, polarity="negative"),
    "selfsuite_default_memory": _like(_SELFSUITE, polarity="default"),
    "selfsuite_no_brief": _like(_SELFSUITE, brief=False),
    "selfsuite_monolithic": _like(_SELFSUITE, monolithic=True, brief=False),
    "selfsuite_briefing": _like(_SELFSUITE, briefing=True),
    # Past the paper, with two controls.
    "selfsuite_plus": _PLUS,
    "selfsuite_plus_onboarded": _like(_PLUS, suite="calibrated", warm=True, regime=_EXPERT),
    "selfsuite_evolved": _like(_SELFSUITE, gate="evolved", regime="source-labelled"),
    "retry_random": RetryArm(gate="random", attempts=2, selector="last", rate_of="selfsuite"),
    "retry_always": RetryArm(gate="always", attempts=2, selector="random"),
}
