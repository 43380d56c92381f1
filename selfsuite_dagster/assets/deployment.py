"""A retry arm's deployment: the one loop, given only what that arm uses."""

from functools import partial
from typing import Any

from selfsuite_dagster.assets import jet
from selfsuite_dagster.assets.attempts import agent_settings, attempter, tasks_at_once
from selfsuite_dagster.assets.keys import deployment_key
from selfsuite_dagster.assets.onboarding import calibrated_suite, warm_lessons, warm_playbook
from selfsuite_dagster.assets.step import Inputs, LabelAccess, Metadata, Step
from selfsuite_dagster.assets.suites import authored_suite, onboarding_suite, pinned_suite
from selfsuite_dagster.assets.world import task_plan, world_materials
from selfsuite_dagster.deploy.loop import deploy
from selfsuite_dagster.deploy.needs import code_of, roles_of
from selfsuite_dagster.deploy.setup import Setup
from selfsuite_dagster.experiment.arm import Arm
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.deployment import Deployment
from selfsuite_dagster.records.suite import Calibration
from selfsuite_dagster.worlds.protocol import ReplayWorld

SCORED_LABELS = LabelAccess("scored", lambda place: place.planned_ids)


def deployment(experiment: Experiment, name: str) -> Step[Deployment]:
    arm = experiment.arms[name]
    assert isinstance(arm, RetryArm)
    plan, materials, uses = task_plan(), world_materials(), _uses(experiment, arm)
    is_oracle = arm.signal == "oracle"

    async def body(inputs: Inputs) -> Deployment:
        given = {part: inputs.read(step) for part, step in uses.items()}
        suite, matched = given.get("suite"), given.get("rate_of")
        setup = Setup(
            arm=arm,
            materials=inputs.read(materials),
            attempter=attempter(inputs),
            model=inputs.model,
            suite=suite.suite if isinstance(suite, Calibration) else suite,
            lessons=given.get("lessons"),
            playbook=given.get("playbook"),
            oracle=partial(_succeeded, inputs) if is_oracle else None,
            evolved=jet.evolved_gate(inputs, uses["judge"]) if "judge" in uses else None,
            retry_share=_share_retried(matched) if matched else None,
            replayed=isinstance(inputs.world, ReplayWorld),
            tasks_at_once=tasks_at_once(inputs),
        )
        return await deploy(setup, inputs.read(plan).tasks)

    method = arm.model_dump(exclude={*Arm.model_fields, "pinned_suite"})
    return Step(
        key=deployment_key(name),
        group="deploy",
        description=_describe(arm),
        grain="repeat",
        output=Deployment,
        body=body,
        parents=(plan, materials, *uses.values()),
        worlds=experiment.worlds_of(arm),
        settings=lambda place: {**method, **agent_settings(place)},
        code=(*code_of(arm), *(["evolution", "assets/jet/judges.py"] if "judge" in uses else [])),
        roles=(*roles_of(arm), "scorer") if is_oracle else roles_of(arm),
        arm=arm,
        labels=SCORED_LABELS if is_oracle else None,
        show=_show,
    )


def _uses(experiment: Experiment, arm: RetryArm) -> dict[str, Step[Any]]:
    """The arm's parents beyond its tasks and materials, by the part that they play."""
    unseeded = arm.model_copy(update={"seed": None})
    pinned = pinned_suite(experiment, arm.pinned_suite) if arm.pinned_suite else None
    uses: dict[str, Step[Any]] = {}
    if arm.warm and arm.memory == "playbook":
        uses["playbook"] = warm_playbook(experiment, unseeded)
    if arm.warm and arm.memory == "lessons":
        # Warm lessons are filed under the families of one suite, so every repeat must use that suite.
        uses["suite"] = pinned or onboarding_suite(experiment, unseeded)
        uses["lessons"] = warm_lessons(experiment, unseeded, uses["suite"])
    elif arm.uses_suite:
        uses["suite"] = pinned or authored_suite(experiment, arm)
    if arm.uses_suite and arm.suite == "calibrated" and not pinned:
        uses["suite"] = calibrated_suite(experiment, unseeded)
    if arm.gate == "evolved":
        uses["judge"] = jet.evolved_judge(experiment, arm)
    if arm.gate == "random" and arm.rate_of:
        uses["rate_of"] = deployment(experiment, arm.rate_of)
    return uses


async def _succeeded(inputs: Inputs, attempt: Attempt) -> bool:
    return (await inputs.truth.label(attempt, inputs.model)).success


def _share_retried(deployed: Deployment) -> float:
    return sum(len(run.attempts) > 1 for run in deployed.runs) / len(deployed.runs)


def _describe(arm: RetryArm) -> str:
    if arm.attempts == 1:
        attempts = "One attempt at each task"
    else:
        attempts = f"Up to {arm.attempts} attempts (gate: `{arm.gate}`, selector: `{arm.selector}`)"
    memory = "no memory" if arm.memory == "none" else f"{'warm ' * arm.warm}{arm.memory} (signal: `{arm.signal}`)"
    return f"{attempts}, with {memory}."


def _show(deployed: Deployment) -> Metadata:
    runs = [
        {
            "task": run.task,
            "verdicts": ", ".join(each.verdict.outcome if each.verdict else "not judged" for each in run.attempts),
            "kept attempt": run.kept + 1,
            "why": run.why_kept,
        }
        for run in deployed.runs
    ]
    return {
        "tasks": len(deployed.runs),
        "share retried": _share_retried(deployed),
        "lessons": len(deployed.lessons.lessons) if deployed.lessons else None,
        "playbook bullets": len(deployed.playbook.bullets) if deployed.playbook else None,
        "runs": runs,
    }
