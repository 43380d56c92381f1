"""Stage 1: evolve a judge on labelled source trajectories (JET, section 3.2)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from selfsuite_dagster.evolution.abridging import abridged, shown, spread
from selfsuite_dagster.evolution.fidelity import fidelity, mean_absolute_error
from selfsuite_dagster.evolution.judges import Case, Judge, grown_from_seed, seed_judge
from selfsuite_dagster.evolution.loop import Evaluation, evolve
from selfsuite_dagster.evolution.proposers import Proposer, instructions
from selfsuite_dagster.experiment.judge import JudgeSettings
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.base import seeded
from selfsuite_dagster.records.candidate import Candidate, Judgement
from selfsuite_dagster.records.judge import EvolvedJudge, Fidelity, Part

_INSTRUCTIONS = Template(__file__, "proposer.judge")
_ERRORS = Template(__file__, "proposer.errors")
WORSE_SHOWN, BETTER_SHOWN = 7, 3


@dataclass(frozen=True)
class Labelled:
    part: Part
    cases: Sequence[Case]
    rewards: Sequence[float]

    async def measure(self, name: str, judge: Judge, model: Model) -> Fidelity:
        judgements = (await judge.judge_all(self.cases, model)).judgements
        crashes = sum(judgement.crashed for judgement in judgements)
        return fidelity(name, self.part, [judgement.score for judgement in judgements], self.rewards, crashes)


async def evolve_judge(
    source: Mapping[Part, Labelled], world: str, settings: JudgeSettings, model: Model, *, prompt_only: bool = False
) -> EvolvedJudge:
    """Training error picks each parent and validation error the result. The holdout is only reported."""
    seed, train = seed_judge(settings.model_call), source["train"]

    def judge_of(code: str) -> Judge:
        return grown_from_seed(seed.frozen.model_copy(update={"code": code}))

    async def evaluate(code: str, *, is_start: bool) -> Evaluation:
        judged = await judge_of(code).judge_all(train.cases, model, strict=not is_start)
        return Evaluation(rejection=judged.error) if judged.error else _evaluation(code, judged.judgements, train)

    async def validate(candidate: Candidate) -> float | None:
        if candidate.rejection:
            return None
        return (await source["validation"].measure("", judge_of(candidate.code), model)).mae

    system = instructions(_INSTRUCTIONS, world=world, model_call=settings.model_call, prompt_only=prompt_only)
    trials = await evolve(seed.frozen.code, settings.rounds, Proposer(settings, system, model, prompt_only), evaluate)
    candidates = tuple(trial.candidate for trial in trials)
    errors = await together(map(validate, candidates))
    _, selected = min((error, number) for number, error in enumerate(errors) if error is not None)
    evolved = judge_of(candidates[selected].code)
    return EvolvedJudge(
        judge=evolved.frozen,
        selected=selected,
        candidates=candidates,
        validation_mae=tuple(errors),
        fidelity=await _fidelities({"evolved": evolved, "seed": seed}, source, model),
    )


async def _fidelities(
    judges: Mapping[str, Judge], source: Mapping[Part, Labelled], model: Model
) -> tuple[Fidelity, ...]:
    parts = [part for part in source.values() if part.cases]
    measured = await together(part.measure(name, judge, model) for name, judge in judges.items() for part in parts)
    constant = median(source["train"].rewards)
    return (*measured, *(fidelity("constant", each.part, [constant] * len(each.cases), each.rewards) for each in parts))


def _evaluation(code: str, judgements: Sequence[Judgement], train: Labelled) -> Evaluation:
    scores, rewards = [judgement.score for judgement in judgements], train.rewards
    error = mean_absolute_error(scores, rewards)
    common = sorted(reward for reward, _ in Counter(round(reward, 2) for reward in rewards).most_common(8))
    evidence = _ERRORS.render(
        count=len(rewards),
        error=error,
        by_reward=[
            (level, [s for s, r in zip(scores, rewards, strict=True) if round(r, 2) == level]) for level in common
        ],
        examples=[
            (shown(train.cases[i].trajectory), rewards[i], judgements[i]) for i in _examples(code, scores, rewards)
        ],
        quoted=abridged,
    )
    return Evaluation(score=1 - error, evidence=evidence.system)


def _examples(code: str, scores: Sequence[float], rewards: Sequence[float]) -> list[int]:
    """Drawn anew for each judge, or the same few hopeless cases would fill every prompt."""
    shuffled = seeded(code).sample(range(len(rewards)), len(rewards))
    errors = [abs(score - reward) for score, reward in zip(scores, rewards, strict=True)]
    typical = median(errors)
    worse = sorted((index for index in shuffled if errors[index] > typical), key=lambda index: rewards[index])
    better = [index for index in shuffled if errors[index] <= typical]
    return [*spread(worse, WORSE_SHOWN), *better[:BETTER_SHOWN]]
