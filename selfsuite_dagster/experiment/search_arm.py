"""An arm of the search loop: a start, a proposer and a judge."""

from typing import Literal, Self

from pydantic import Field, model_validator

from selfsuite_dagster.experiment.arm import Arm
from selfsuite_dagster.experiment.judge import JudgeName, SearchSettings


class SearchArm(Arm, SearchSettings):
    start: Literal["cold", "warm"] = "cold"
    rounds: int = Field(40, ge=0, le=1000)
    warm_rounds: int = Field(40, ge=1, le=1000)
    """The rounds on labelled source tasks that make the warm start."""
    best_of_n: bool = False
    """Make every proposal from the start, in ignorance of the others."""
    asks: int = Field(20, ge=0, le=1000)
    """The model calls that a rewritten program may make in an episode."""

    judge: Literal[JudgeName, "self", "none"] = "evolved"
    feedback: Literal["diagnostics", "scalar"] = "diagnostics"
    source_constraint: bool = False
    tolerance: float = Field(0, ge=0, le=1)
    """How far below the start's a candidate's reward on the source check set may fall."""
    cross_judges: tuple[JudgeName, ...] = ()
    """Judges that score every candidate again, afterwards."""

    @model_validator(mode="after")
    def _search_needs_a_judge(self) -> Self:
        if self.judge == "none" and self.rounds:
            raise ValueError("an arm without a judge cannot choose between programs. Give it a judge or `rounds: 0`")
        return self

    @property
    def asks_allowed(self) -> int:
        """The seed programs call no model, so only one that a model has rewritten can."""
        rewritten = self.proposer != "numeric" and (self.rounds > 0 or self.start == "warm")
        return self.asks if rewritten else 0


_LABELLED = SearchArm(regime="source-labelled")
_WARM = _LABELLED.model_copy(update={"start": "warm"})

SEARCH_PRESETS: dict[str, SearchArm] = {
    # Tables 1, 2A and 6
    "jet_warm_frozen": _WARM.model_copy(update={"judge": "none", "rounds": 0}),
    "jet_warm_rubric": _WARM.model_copy(update={"judge": "rubric"}),
    "jet_warm": _WARM,
    "jet_warm_constrained": _WARM.model_copy(update={"source_constraint": True}),
    "jet_self": SearchArm(judge="self"),
    "jet_rubric": SearchArm(judge="rubric"),
    "jet": _LABELLED,
    "jet_constrained": _LABELLED.model_copy(update={"source_constraint": True}),
    # Table 2B's judges as guides
    "jet_calibrated_rubric": _LABELLED.model_copy(update={"judge": "calibrated_rubric"}),
    "jet_deterministic": _LABELLED.model_copy(update={"judge": "deterministic"}),
    # Table 7
    "jet_seed_judge": SearchArm(judge="seed"),
    "jet_prompt_only": _LABELLED.model_copy(update={"judge": "prompt_only"}),
    "jet_scalar": _LABELLED.model_copy(update={"feedback": "scalar"}),
    "jet_unadjusted": _LABELLED.model_copy(update={"judge": "unadjusted", "feedback": "scalar"}),
    # Beyond the paper
    "jet_frozen": SearchArm(judge="none", rounds=0),
    "jet_numeric": SearchArm(judge="written", proposer="numeric"),
    "jet_alternating": _LABELLED.model_copy(update={"proposer": "alternating"}),
    "jet_best_of_n": _LABELLED.model_copy(update={"best_of_n": True}),
}
