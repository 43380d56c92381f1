"""Stage 2: evolve an agent program under a frozen judge (JET, section 3.3)."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from selfsuite_dagster.evolution.abridging import abridged
from selfsuite_dagster.evolution.judges import Judge
from selfsuite_dagster.evolution.loop import Evaluation, evolve
from selfsuite_dagster.evolution.proposers import Proposer, instructions
from selfsuite_dagster.evolution.replies import SelfScore
from selfsuite_dagster.evolution.runs import Run, Runner
from selfsuite_dagster.experiment.search_arm import SearchArm
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.records.candidate import Campaign, Outcome

_INSTRUCTIONS = Template(__file__, "proposer.program")
_EPISODES = Template(__file__, "proposer.episodes")
_SELF_SCORE = Template(__file__, "proposer.self_score")

Rewards = Callable[[Sequence[Outcome]], Awaitable[list[float]]]
"""True rewards, which only source tasks may have."""


@dataclass(frozen=True)
class SourceCheck:
    runner: Runner
    rewards: Rewards

    async def reward(self, code: str, model: Model) -> float:
        return fmean(await self.rewards((await self.runner.run(code, None, model)).outcomes))


@dataclass(frozen=True)
class ProgramSearch:
    arm: SearchArm
    start: str
    runner: Runner
    signal: Judge | Rewards | None
    """What scores an episode: a judge, true rewards when a warm start is made, or nothing under self-selection."""
    model: Model
    source_check: SourceCheck | None = None

    async def run(self) -> Campaign:
        system = instructions(
            _INSTRUCTIONS,
            interface=self.runner.world.kit().interface,
            max_steps=self.runner.world.max_steps,
            asks=self.runner.asks_allowed,
            constrained=self.source_check is not None,
            signal="judge" if isinstance(self.signal, Judge) else "rewards" if self.signal else "self",
        )
        proposer = Proposer(self.arm, system, self.model)
        trials = await evolve(self.start, self.arm.rounds, proposer, self._evaluate, self.arm.best_of_n)
        return Campaign(
            candidates=tuple(trial.candidate for trial in trials),
            outcomes=tuple(trial.evaluation.outcomes for trial in trials),
        )

    async def _evaluate(self, code: str, *, is_start: bool) -> Evaluation:
        if not is_start and names_a_task(code, [task.id for task in self.runner.tasks]):
            return Evaluation(rejection="It names one of the tasks. A program may go only by what it observes.")
        judge = self.signal if isinstance(self.signal, Judge) else None
        run = await self.runner.run(code, judge, self.model, strict=not is_start, needs_verdict=is_start)
        if run.error:
            return Evaluation(rejection=run.error)
        scores = await self._episode_scores(run)
        diagnostics = self.arm.feedback == "diagnostics"
        evidence = _EPISODES.render(run=run, scores=scores, diagnostics=diagnostics, quoted=abridged).system
        score = fmean(scores) if scores else await self._self_score(code, evidence)
        return Evaluation(score, await self._breaks_source_constraint(code), evidence, run.outcomes)

    async def _episode_scores(self, run: Run) -> list[float]:
        if callable(self.signal):
            return await self.signal(run.outcomes)
        return [outcome.judge_score for outcome in run.outcomes if outcome.judge_score is not None]

    async def _self_score(self, code: str, episodes: str) -> float | None:
        if self.arm.judge != "self":
            return None
        interface = self.runner.world.kit().interface
        prompt = _SELF_SCORE.render(interface=interface, code=code, episodes=episodes, shortenable=(episodes,))
        return (await self.model.ask(prompt, SelfScore)).score

    async def _breaks_source_constraint(self, code: str) -> str | None:
        """Equation 4."""
        if self.source_check is None:
            return None
        floor = await self.source_check.reward(self.start, self.model) - self.arm.tolerance
        reward = await self.source_check.reward(code, self.model)
        if reward >= floor:
            return None
        return f"On a separate check set of source tasks it earns {reward:.4f}, and it must earn {floor:.4f}."


def names_a_task(code: str, ids: Sequence[str]) -> bool:
    """An id that is a bare number cannot be told from any other number, and is let through."""
    return any(
        id in code and not id.isdigit() and re.search(rf"(?<!\w){re.escape(id)}(?!\w)", code) is not None for id in ids
    )
