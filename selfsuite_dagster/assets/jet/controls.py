"""Judges evolved and measured for their own sake, as the experiment's `judges` asks."""

from dataclasses import replace
from typing import Any

from selfsuite_dagster.assets.jet.display import fidelity_csv, fidelity_rows
from selfsuite_dagster.assets.jet.judges import JUDGING_CODE, NamedJudge, evolved_judge
from selfsuite_dagster.assets.jet.source import read_labelled, source_labels, source_trajectories
from selfsuite_dagster.assets.step import Inputs, Step
from selfsuite_dagster.experiment.arm import Arm
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.judge import JudgeControls


def standalone_steps(experiment: Experiment) -> list[Step[Any]]:
    if not experiment.judges.worlds:
        return []
    evolved = replace(evolved_judge(experiment, Arm()), worlds=experiment.judges.worlds)
    return [evolved, judge_controls(experiment)] if experiment.judges.controls else [evolved]


def judge_controls(experiment: Experiment) -> Step[JudgeControls]:
    trajectories, labels = source_trajectories(experiment, Arm()), source_labels(experiment, Arm())
    judges = [NamedJudge(name, experiment, Arm()) for name in dict.fromkeys(experiment.judges.controls)]

    async def body(inputs: Inputs) -> JudgeControls:
        holdout = read_labelled(inputs, trajectories, labels)["holdout"]
        measured = await together(holdout.measure(judge.name, judge.load(inputs), inputs.model) for judge in judges)
        return JudgeControls(fidelity=tuple(measured))

    return Step(
        key="judge_controls",
        group="judge_evolution",
        description="How well each control judge predicts the rewards of the source holdout (JET, table 2B).",
        grain="world",
        output=JudgeControls,
        body=body,
        parents=(trajectories, labels, *(parent for judge in judges for parent in judge.parents)),
        worlds=experiment.judges.worlds,
        settings=lambda place: {"controls": {judge.name: judge.settings(place) for judge in judges}},
        code=JUDGING_CODE,
        roles=tuple({role for judge in judges for role in judge.roles}),
        show=lambda controls: {"holdout": fidelity_rows(controls.fidelity)},
        files=lambda controls: {"judges/judge_controls-{partition}.csv": fidelity_csv(controls.fidelity)},
    )
