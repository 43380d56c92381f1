"""A search arm's scores: ground truth applied to every candidate, once the campaign is over (JET, section 4.3)."""

import asyncio
from collections.abc import Mapping, Sequence
from statistics import fmean

from selfsuite_dagster.assets.jet.display import show_scores
from selfsuite_dagster.assets.jet.judges import NamedJudge
from selfsuite_dagster.assets.jet.programs import campaign, runner_for, world_settings
from selfsuite_dagster.assets.step import Inputs, LabelAccess, Place, Step
from selfsuite_dagster.assets.world import tasks_digest
from selfsuite_dagster.evolution.judges import Judge
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.experiment.search_arm import SearchArm
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.candidate import Campaign, Candidate, Outcome
from selfsuite_dagster.records.scores import AttemptScore, CandidateScore, Scores, TaskScore


def search_steps(experiment: Experiment, name: str, arm: SearchArm) -> tuple[Step[Campaign], Step[Scores]]:
    deployment = campaign(experiment, name, arm)
    others = [NamedJudge(judge, experiment, arm) for judge in dict.fromkeys(arm.cross_judges)]

    async def body(inputs: Inputs) -> Scores:
        return await _scores(inputs, arm, inputs.read(deployment), {judge.name: judge.load(inputs) for judge in others})

    def settings(place: Place) -> Mapping[str, object]:
        judges = {judge.name: judge.settings(place) for judge in others}
        held_out = tasks_digest(place, place.split.held_out)
        return {"held-out tasks": held_out, "cross judges": judges, "asks": arm.asks_allowed, **world_settings(place)}

    acting: tuple[Role, ...] = ("agent",) if arm.asks_allowed else ()
    return deployment, Step(
        key=f"scores/{name}",
        group="scoring",
        description="The true reward of every candidate, and the held-out reward. No search reads it.",
        grain="repeat",
        output=Scores,
        body=body,
        parents=(deployment, *(parent for judge in others for parent in judge.parents)),
        worlds=deployment.worlds,
        settings=settings,
        code=("evolution", "assets/jet/judges.py"),
        roles=(*acting, *{role for judge in others for role in judge.roles}),
        arm=arm,
        labels=LabelAccess("scored", lambda place: (*place.planned_ids, *place.split.held_out)),
        show=show_scores,
    )


async def _scores(inputs: Inputs, arm: SearchArm, made: Campaign, judges: Mapping[str, Judge]) -> Scores:
    async def held_out(candidate: Candidate) -> tuple[TaskScore, ...]:
        run = await runner_for(inputs, inputs.split.held_out, arm).run(candidate.code, None, inputs.model)
        return await _task_scores(inputs, run.outcomes)

    async def cross_score(code: str, judge: Judge) -> float:
        """The episodes are played again. The program's model calls are in the journal, so they are the same."""
        run = await runner_for(inputs, inputs.planned_ids, arm).run(code, judge, inputs.model)
        return fmean(outcome.judge_score or 0 for outcome in run.outcomes)

    async def scored(candidate: Candidate, outcomes: Sequence[Outcome]) -> CandidateScore:
        attempts = [task.submitted for task in await _task_scores(inputs, outcomes)]
        return CandidateScore(
            round=candidate.round,
            judge_score=candidate.score,
            reward=fmean(each.reward or 0 for each in attempts) if attempts else None,
            exact_success=fmean(bool(each.success) for each in attempts) if attempts else None,
            promoted=candidate.promoted,
            cross_scores={name: await cross_score(candidate.code, judge) for name, judge in judges.items() if attempts},
        )

    selected, start = await together(map(held_out, (made.selected, made.candidates[0])))
    return Scores(
        tasks=await _task_scores(inputs, made.outcomes[made.selected.round]),
        candidates=tuple([await scored(*each) for each in zip(made.candidates, made.outcomes, strict=True)]),
        held_out=selected,
        held_out_at_start=start,
    )


async def _task_scores(inputs: Inputs, outcomes: Sequence[Outcome]) -> tuple[TaskScore, ...]:
    async def score(outcome: Outcome) -> TaskScore:
        await asyncio.sleep(0)  # Scoring is all computation, and must not stall the model calls of other partitions.
        attempt = outcome.as_attempt()
        label = await inputs.truth.label(attempt, inputs.model)
        scored = AttemptScore(
            reward=label.reward, success=label.success, ending=attempt.ending, judge_score=outcome.judge_score
        )
        return TaskScore(task=outcome.task, attempts=(scored,))

    return tuple([await score(outcome) for outcome in outcomes])
