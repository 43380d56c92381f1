"""The expert's ten labels, and the ways to spend them (§5). Each exists once per world, whatever an arm's seed."""

from selfsuite_dagster.assets.attempts import ATTEMPT_ROLES, agent_settings, attempter, tasks_at_once
from selfsuite_dagster.assets.step import Inputs, LabelAccess, Metadata, Step
from selfsuite_dagster.assets.suites import design_settings, onboarding_suite, show_suite
from selfsuite_dagster.assets.variants import variant_key
from selfsuite_dagster.assets.world import task_split, tasks_digest, world_materials
from selfsuite_dagster.deploy.needs import JUDGING_CODE, LESSONS_CODE, PLAYBOOK_CODE
from selfsuite_dagster.deploy.pool import side_by_side
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.memory.warm import warm_lessons as fit_lessons
from selfsuite_dagster.memory.warm import warm_playbook as fit_playbook
from selfsuite_dagster.records.attempt import Attempts
from selfsuite_dagster.records.labels import Labels
from selfsuite_dagster.records.memory import Lessons, Playbook
from selfsuite_dagster.records.suite import Calibration, Suite
from selfsuite_dagster.suite.calibration import calibrate
from selfsuite_dagster.suite.judging import judge_attempt


def onboarding_attempts(experiment: Experiment, arm: RetryArm) -> Step[Attempts]:
    async def body(inputs: Inputs) -> Attempts:
        agent, tasks = attempter(inputs), inputs.tasks(inputs.split.onboarding)
        made = await side_by_side(lambda task: agent.attempt(task, 0, ""), tasks, tasks_at_once(inputs))
        return Attempts(attempts=tuple(made))

    return Step(
        key=variant_key("onboarding_attempts", experiment, arm, ATTEMPT_ROLES),
        group="onboarding",
        description="One plain attempt at each reserved onboarding task. No arm is scored on these tasks.",
        grain="world",
        output=Attempts,
        body=body,
        parents=(world_materials(), task_split()),
        settings=lambda place: {"tasks": tasks_digest(place, place.split.onboarding), **agent_settings(place)},
        code=("deploy/pool.py",),
        roles=ATTEMPT_ROLES,
        arm=arm,
        show=lambda made: {"attempts": [{"task": each.task, "ending": each.ending} for each in made.attempts]},
    )


def onboarding_labels(experiment: Experiment, arm: RetryArm) -> Step[Labels]:
    attempts = onboarding_attempts(experiment, arm)

    async def body(inputs: Inputs) -> Labels:
        return await inputs.truth.label_all(inputs.read(attempts).attempts, inputs.model)

    return Step(
        key=variant_key("onboarding_labels", experiment, arm, ATTEMPT_ROLES),
        group="onboarding",
        description="One label for each onboarding attempt, from your expert or from ground truth in their place.",
        grain="world",
        output=Labels,
        body=body,
        parents=(attempts,),
        roles=("scorer",),
        labels=LabelAccess("onboarding", lambda place: place.split.onboarding),
        show=lambda labels: {"labels": [label.model_dump() for label in labels.labels]},
    )


def calibrated_suite(experiment: Experiment, arm: RetryArm) -> Step[Calibration]:
    materials, authored = world_materials(), onboarding_suite(experiment, arm)
    attempts, labels = onboarding_attempts(experiment, arm), onboarding_labels(experiment, arm)
    roles: tuple[Role, ...] = ("brief", "judge") if arm.brief else ("judge",)

    async def body(inputs: Inputs) -> Calibration:
        suite, world, made = inputs.read(authored), inputs.read(materials), inputs.read(attempts).attempts
        verdicts = await together(
            judge_attempt(suite, each, world, inputs.model.at(task=each.task), brief=arm.brief) for each in made
        )
        labelled = zip(inputs.read(labels).labels, verdicts, strict=True)
        return calibrate(suite, [(label.task, verdict, label.success) for label, verdict in labelled], experiment.seed)

    settings = {**design_settings(arm), "no_brief": not arm.brief}
    return Step(
        key=variant_key("calibrated_suite", experiment, arm, ("architect", "agent", *roles), **settings),
        group="onboarding",
        description="Algorithm 1: refolds the suite on the fit labels, and keeps that only if the gate labels agree.",
        grain="world",
        output=Calibration,
        body=body,
        parents=(materials, authored, attempts, labels),
        code=(*JUDGING_CODE, "suite/calibration.py"),
        roles=roles,
        arm=arm,
        show=_show_calibration,
    )


def _show_calibration(calibration: Calibration) -> Metadata:
    counts = {
        name: getattr(calibration, name) for name in ("authored_fit", "authored_gate", "proposal_fit", "proposal_gate")
    }
    rows = [
        {"suite on tasks": name, "agreement": each.agreement, **dict(each)} for name, each in counts.items() if each
    ]
    return {"decision": calibration.decision, "confusion": rows, **show_suite(calibration.suite)}


def warm_playbook(experiment: Experiment, arm: RetryArm) -> Step[Playbook]:
    materials = world_materials()
    attempts, labels = onboarding_attempts(experiment, arm), onboarding_labels(experiment, arm)
    roles: tuple[Role, ...] = ("reflector", "curator")

    async def body(inputs: Inputs) -> Playbook:
        made = inputs.read(attempts).attempts
        return await fit_playbook(arm, made, inputs.read(labels), inputs.read(materials), inputs.model)

    own_budget = arm.playbook_tokens if arm.playbook_tokens != RetryArm().playbook_tokens else None
    settings = {"collapsing": arm.playbook == "collapsing", "tokens": own_budget}
    return Step(
        key=variant_key("warm_playbook", experiment, arm, ("agent", *roles), **settings),
        group="onboarding",
        description="ACE's playbook, fitted from one binary label for each onboarding attempt (§5.2).",
        grain="world",
        output=Playbook,
        body=body,
        parents=(materials, attempts, labels),
        settings=lambda place: {"playbook_tokens": arm.playbook_tokens},
        code=(*PLAYBOOK_CODE, "memory/warm.py"),
        roles=roles,
        arm=arm,
        show=lambda playbook: {"playbook": [bullet.model_dump() for bullet in playbook.bullets]},
    )


def warm_lessons(experiment: Experiment, arm: RetryArm, suite: Step[Suite]) -> Step[Lessons]:
    """`suite` names the families under which the lessons are filed."""
    materials = world_materials()
    attempts, labels = onboarding_attempts(experiment, arm), onboarding_labels(experiment, arm)

    async def body(inputs: Inputs) -> Lessons:
        made, world = inputs.read(attempts).attempts, inputs.read(materials)
        return await fit_lessons(arm, inputs.read(suite), made, inputs.read(labels), world, inputs.model)

    settings = {**design_settings(arm), arm.polarity: arm.polarity != "balanced", suite.key: bool(arm.pinned_suite)}
    return Step(
        key=variant_key("warm_lessons", experiment, arm, ("architect", "agent", "memory"), **settings),
        group="onboarding",
        description="Typed lessons drawn from the labelled onboarding attempts, with which each repeat starts.",
        grain="world",
        output=Lessons,
        body=body,
        parents=(materials, suite, attempts, labels),
        code=(*LESSONS_CODE, "memory/warm.py", "records/suite.py"),
        roles=("memory",),
        arm=arm,
        show=lambda lessons: {"lessons": [lesson.model_dump() for lesson in lessons.lessons]},
    )
