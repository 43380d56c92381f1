"""Who proposes in each round: the model, the optimiser, or the two in turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from selfsuite_dagster.evolution.constants import with_constants
from selfsuite_dagster.evolution.loop import Proposal, Trial, best_of
from selfsuite_dagster.evolution.numeric import tune
from selfsuite_dagster.evolution.replies import PromptRewrite, Rewrite
from selfsuite_dagster.evolution.sandbox.launch import Limits
from selfsuite_dagster.experiment.judge import SearchSettings
from selfsuite_dagster.llm.errors import UnusableReply
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Prompt, Template
from selfsuite_dagster.records.base import seeded
from selfsuite_dagster.records.sources import ASKING_CODE, code_digest

_RULES = Template(__file__, "proposer.rules")
_STATE = Template(__file__, "proposer.state")
_REWRITE_CODE = ("evolution/proposers.py", "evolution/replies.py", "evolution/constants.py", *ASKING_CODE)


def instructions(template: Template, **values: Any) -> str:
    """A stage's system message, with the sandbox's rules in it."""
    return template.render(rules=_RULES.render(limits=Limits()).system, **values).system


@dataclass(frozen=True)
class Proposer:
    settings: SearchSettings
    instructions: str
    model: Model
    prompt_only: bool = False

    async def __call__(self, number: int, trials: Sequence[Trial]) -> Proposal:
        model = self.model.at(round=number)
        if self._tunes_in(number):
            return tune(trials, seed=seeded("numeric", dict(model.sample)).getrandbits(32))
        prompt, code = self._prompt(trials), best_of(trials).candidate.code
        key = ["proposal", model.identity("proposer"), prompt.system, prompt.user, [*map(code_digest, _REWRITE_CODE)]]
        return await model.remember(key, Proposal, lambda model: self._rewrite(code, prompt, model))

    def _tunes_in(self, number: int) -> bool:
        if self.settings.proposer == "alternating":
            return (number - 1) % (self.settings.tuning_rounds + 1) > 0
        return self.settings.proposer == "numeric"

    def _prompt(self, trials: Sequence[Trial]) -> Prompt:
        """The best code, and how the latest rewrite did even if it was not kept (section 3.3)."""
        best = best_of(trials)
        history = [trial for trial in trials if trial.candidate.promoted or trial.candidate.proposer != "numeric"]
        latest = next(trial for trial in reversed(trials) if trial.candidate.proposer != "numeric")
        also_best = latest.candidate.score is None or best.candidate.round > latest.candidate.round
        reviewed = [latest, best] if also_best else [latest]
        state = _STATE.render(best=best.candidate, history=[each.candidate for each in history[1:]], reviewed=reviewed)
        evidence = tuple(trial.evaluation.evidence for trial in reviewed if trial.evaluation.evidence)
        return Prompt("proposer", self.instructions, state.user, shortenable=evidence)

    async def _rewrite(self, code: str, prompt: Prompt, model: Model) -> Proposal:
        try:
            if self.prompt_only:
                reworded = await model.ask(prompt, PromptRewrite)
                rewrite = Rewrite(summary=reworded.summary, code=with_constants(code, {"PROMPT": reworded.prompt}))
            else:
                rewrite = await model.ask(prompt, Rewrite)
        except UnusableReply:
            return Proposal(proposer="model", summary="", code=code, problem="The reply was cut off or unreadable.")
        return Proposal(proposer="model", summary=" ".join(rewrite.summary.split())[:600], code=rewrite.code)
