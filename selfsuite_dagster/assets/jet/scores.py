"""A search arm's scores: ground truth applied to every candidate, once the campaign is over (JET, section 4.3)."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from statistics import fmean

from selfsuite_dagster.assets.jet.display import show_scores
from selfsuite_dagster.assets.jet.judges import JUDGING_CODE, NamedJudge
from selfsuite_dagster.assets.jet.programs import campaign, runner_for, world_settings
from selfsuite_dagster.assets.keys import scores_key
from selfsuite_dagster.assets.step import Inputs, LabelAccess, Place, Step
from selfsuite_dagster.assets.world import tasks_digest
from selfsuite_dagster.evolution.fidelity import fidelity
from selfsuite_dagster.evolution.judges import Judge
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.experiment.search_arm import SearchArm
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.candidate import Campaign, Candidate, Outcome
from selfsuite_dagster.records.judge import Fidelity, TargetPart
from selfsuite_dagster.records.scores import AttemptScore, CandidateScore, Scores, TaskScore

Episodes = Sequence[Sequence[Outcome]]
"""Those of each round's candidate, as one judge scored them."""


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
        key=scores_key(name),
        group="scoring",
        description="The true reward of every candidate, and the held-out reward. No search reads it.",
        grain="repeat",
        output=Scores,
        body=body,
        parents=(deployment, *(parent for judge in others for parent in judge.parents)),
        worlds=deployment.worlds,
        settings=settings,
        code=(*JUDGING_CODE, "assets/jet/programs.py"),
        roles=(*acting, *{role for judge in others for role in judge.roles}),
        arm=arm,
        labels=LabelAccess("scored", lambda place: (*place.planned_ids, *place.split.held_out)),
        show=show_scores,
    )


async def _scores(inputs: Inputs, arm: SearchArm, made: Campaign, judges: Mapping[str, Judge]) -> Scores:
    async def held_out(candidate: Candidate) -> tuple[TaskScore, ...]:
        run = await runner_for(inputs, inputs.split.held_out, arm).run(candidate.code, None, inputs.model)
        return await _task_scores(inputs, run.outcomes)

    async def cross_scored(judge: Judge) -> Episodes:
        """The episodes are played again. The program's model calls are in the journal, so they are the same."""
        runner = runner_for(inputs, inputs.planned_ids, arm)
        return [
            (await runner.run(candidate.code, judge, inputs.model)).outcomes if outcomes else ()
            for candidate, outcomes in zip(made.candidates, made.outcomes, strict=True)
        ]

    selected, start = await together(map(held_out, (made.selected, made.candidates[0])))
    truth = [await _task_scores(inputs, outcomes) for outcomes in made.outcomes]
    crossed = dict(zip(judges, await together(map(cross_scored, judges.values())), strict=True))
    own: dict[str, Episodes] = {} if arm.judge in ("self", "none") else {arm.judge: made.outcomes}
    return Scores(
        tasks=truth[made.selected.round],
        candidates=tuple(_candidate_score(each, truth[each.round], crossed) for each in made.candidates),
        held_out=selected,
        held_out_at_start=start,
        fidelity=tuple(_fidelities(own | crossed, truth, made.selected.round)),
    )


def _candidate_score(
    candidate: Candidate, tasks: Sequence[TaskScore], crossed: Mapping[str, Episodes]
) -> CandidateScore:
    return CandidateScore(
        round=candidate.round,
        judge_score=candidate.score,
        reward=fmean(task.submitted.reward or 0 for task in tasks) if tasks else None,
        exact_success=fmean(bool(task.submitted.success) for task in tasks) if tasks else None,
        promoted=candidate.promoted,
        cross_scores={
            name: fmean(outcome.judge_score or 0 for outcome in episodes[candidate.round])
            for name, episodes in crossed.items()
            if tasks
        },
    )


def _fidelities(
    judged: Mapping[str, Episodes], truth: Sequence[Sequence[TaskScore]], selected: int
) -> Iterator[Fidelity]:
    """Table 2B's target error is over all programs, and table 5's over the selected one."""
    parts: dict[TargetPart, Sequence[int]] = {"all programs": range(len(truth)), "selected program": [selected]}
    for (part, rounds), (name, episodes) in product(parts.items(), judged.items()):
        outcomes = [outcome for number in rounds for outcome in episodes[number]]
        scores = [outcome.judge_score or 0 for outcome in outcomes]
        rewards = [task.submitted.reward or 0 for number in rounds for task in truth[number]]
        yield fidelity(name, part, scores, rewards, crashes=sum(outcome.judge_crashed for outcome in outcomes))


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
