"""A retry arm's scores: ground truth applied to every attempt, once the deployment is over."""

from statistics import fmean

from selfsuite_dagster.assets.deployment import SCORED_LABELS
from selfsuite_dagster.assets.keys import scores_key
from selfsuite_dagster.assets.step import Inputs, Metadata, Step
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.deployment import Deployment, JudgedAttempt, TaskRun
from selfsuite_dagster.records.scores import AttemptScore, Scores, TaskScore


def scores(name: str, deployment: Step[Deployment]) -> Step[Scores]:
    async def body(inputs: Inputs) -> Scores:
        return Scores(tasks=tuple(await together(_score_task(run, inputs) for run in inputs.read(deployment).runs)))

    return Step(
        key=scores_key(name),
        group="scoring",
        description="The true reward of every attempt, computed offline. No deployment reads it.",
        grain="repeat",
        output=Scores,
        body=body,
        parents=(deployment,),
        worlds=deployment.worlds,
        roles=("scorer",),
        labels=SCORED_LABELS,
        show=_show,
    )


async def _score_task(run: TaskRun, inputs: Inputs) -> TaskScore:
    attempts = [await _score_attempt(judged, inputs) for judged in run.attempts]
    return TaskScore(task=run.task, attempts=tuple(attempts), kept=run.kept)


async def _score_attempt(judged: JudgedAttempt, inputs: Inputs) -> AttemptScore:
    label = await inputs.truth.label(judged.attempt, inputs.model) if inputs.truth.available else None
    verdict = judged.verdict
    judges = verdict.judges if verdict else ()
    return AttemptScore(
        reward=label.reward if label else None,
        success=label.success if label else None,
        ending=judged.attempt.ending,
        verdict=verdict.outcome if verdict else None,
        judge_score=verdict.score if verdict else None,
        judge_verdicts=len(judges),
        abstentions=sum(judge.abstained is not None for judge in judges),
    )


def _show(scores: Scores) -> Metadata:
    kept = {task.task: task.submitted for task in scores.tasks}
    successes = [attempt.success for attempt in kept.values() if attempt.success is not None]
    return {
        "success": fmean(successes) if successes else "unknown: this world has no ground truth",
        "tasks": [{"task": task, "reward": each.reward, "ending": each.ending} for task, each in kept.items()],
    }
