"""The labelled source trajectories on which judges evolve. Each partition is named for the world that they serve."""

from collections.abc import Mapping
from statistics import fmean
from typing import get_args

from selfsuite_dagster.agents.attempter import attempter_for
from selfsuite_dagster.assets.attempts import ATTEMPT_ROLES, agent_settings
from selfsuite_dagster.assets.step import Inputs, LabelAccess, Place, Step
from selfsuite_dagster.assets.variants import variant_key
from selfsuite_dagster.assets.world import tasks_digest, world_materials
from selfsuite_dagster.evolution.judge_search import Labelled
from selfsuite_dagster.evolution.judges import Case
from selfsuite_dagster.evolution.runs import RUN_CODE, Runner
from selfsuite_dagster.evolution.tool_attempts import trajectory_of
from selfsuite_dagster.experiment.arm import Arm
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.experiment.world import PROGRAM_KINDS
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.judge import Part, SourceTrajectories, SourceTrajectory
from selfsuite_dagster.records.labels import Labels
from selfsuite_dagster.worlds.programs import ProgramWorld
from selfsuite_dagster.worlds.protocol import ReplayWorld

PARTS: tuple[Part, ...] = get_args(Part)


def source_roles(experiment: Experiment) -> tuple[Role, ...]:
    """Seed programs and recordings call no model, so only a live agent's source tasks need one."""
    worlds = experiment.worlds.items()
    kinds = {experiment.worlds[world.source.world or name].kind for name, world in worlds if world.source.train}
    return ATTEMPT_ROLES if kinds - {*PROGRAM_KINDS, "recorded"} else ()


def source_trajectories(experiment: Experiment, arm: Arm) -> Step[SourceTrajectories]:
    async def body(inputs: Inputs) -> SourceTrajectories:
        model = inputs.model.at(world=inputs.source.world_name)
        parts = await together(_trajectories(inputs.source, part, model) for part in PARTS)
        return SourceTrajectories(trajectories=tuple(each for part in parts for each in part))

    def settings(place: Place) -> Mapping[str, object]:
        source = place.source
        seed = digest(source.world.kit().seed_program) if isinstance(source.world, ProgramWorld) else None
        tasks = {f"{part} tasks": tasks_digest(source, getattr(source.split, part)) for part in PARTS}
        return {**tasks, "seed program": seed, **agent_settings(source)}

    return Step(
        key=variant_key("source_trajectories", experiment, arm, source_roles(experiment)),
        group="judge_evolution",
        description="What the seed program, the plain agent or the recordings did on the source tasks.",
        grain="world",
        output=SourceTrajectories,
        body=body,
        parents=(world_materials(),),
        settings=settings,
        code=(*RUN_CODE, "evolution/tool_attempts.py", "records/candidate.py"),
        roles=source_roles(experiment),
        arm=arm,
        show=lambda made: {part: sum(each.part == part for each in made.trajectories) for part in PARTS},
    )


async def _trajectories(source: Place, part: Part, model: Model) -> list[SourceTrajectory]:
    world, tasks = source.world, source.tasks(getattr(source.split, part))
    if isinstance(world, ProgramWorld):
        played = await Runner(world, tasks).play_seed(model)
        return [SourceTrajectory(part=part, trajectory=seen, attempt=outcome.as_attempt()) for outcome, seen in played]
    if isinstance(world, ReplayWorld):
        attempts = [attempt for task in tasks for attempt in world.trials(task)]
    else:
        agent = attempter_for(world, source.world_settings, model, source.experiment.folder)
        attempts = await together(agent.attempt(task, 0, "") for task in tasks)
    return [SourceTrajectory(part=part, trajectory=trajectory_of(attempt), attempt=attempt) for attempt in attempts]


def source_labels(experiment: Experiment, arm: Arm) -> Step[Labels]:
    trajectories = source_trajectories(experiment, arm)

    async def body(inputs: Inputs) -> Labels:
        attempts = [each.attempt for each in inputs.read(trajectories).trajectories]
        labels = await inputs.truth.label_all(attempts, inputs.model)
        if odd := next((label for label in labels.labels if not 0 <= label.reward <= 1), None):
            raise BadInput(f"A judge predicts rewards from 0 to 1, but the task '{odd.task}' has {odd.reward}.")
        return labels

    return Step(
        key=variant_key("source_labels", experiment, arm, source_roles(experiment)),
        group="judge_evolution",
        description="The true reward of each source trajectory.",
        grain="world",
        output=Labels,
        body=body,
        parents=(trajectories,),
        roles=("scorer",) if source_roles(experiment) else (),
        labels=LabelAccess("source", lambda place: [id for part in PARTS for id in getattr(place.source.split, part)]),
        show=lambda made: {"mean reward": fmean(label.reward for label in made.labels)},
    )


def read_labelled(inputs: Inputs, trajectories: Step[SourceTrajectories], labels: Step[Labels]) -> dict[Part, Labelled]:
    pairs = list(zip(inputs.read(trajectories).trajectories, inputs.read(labels).labels, strict=True))
    return {
        part: Labelled(
            part,
            cases=[Case(label.task, each.trajectory) for each, label in pairs if each.part == part],
            rewards=[label.reward for each, label in pairs if each.part == part],
        )
        for part in PARTS
    }
