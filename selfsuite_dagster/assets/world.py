"""Assets that describe a world and say which of its tasks go where."""

from collections.abc import Sequence

from selfsuite_dagster.assets.step import Inputs, Markdown, Metadata, Place, Step, fenced
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.task import Materials, TaskPlan, TaskSplit


def tasks_digest(place: Place, ids: Sequence[str]) -> str:
    """Changes when the public part or the setup of one of these tasks does."""
    return digest([(task.id, task.instruction, task.setup) for task in place.tasks(ids)])


def world_materials() -> Step[Materials]:
    async def body(inputs: Inputs) -> Materials:
        return inputs.world.materials()

    def show(materials: Materials) -> Metadata:
        return {
            "task version": materials.version or None,
            "summary": materials.summary,
            "policy": Markdown(fenced(materials.policy)),
            "tools": [{"name": tool.name, "writes": tool.writes} for tool in materials.tools],
        }

    return Step(
        key="world_materials",
        group="world",
        description="The world's public materials: its summary, policy and tool signatures.",
        grain="world",
        output=Materials,
        body=body,
        settings=lambda place: {"world": place.world.fingerprint},
        show=show,
    )


def task_split() -> Step[TaskSplit]:
    async def body(inputs: Inputs) -> TaskSplit:
        return inputs.split

    return Step(
        key="task_split",
        group="world",
        description="One seeded shuffle, which names the onboarding, source, held-out and scored tasks.",
        grain="world",
        output=TaskSplit,
        body=body,
        settings=lambda place: {part: _sized(ids) for part, ids in place.split},
        show=lambda split: {f"{part} tasks": len(ids) for part, ids in split if ids},
    )


def task_plan() -> Step[TaskPlan]:
    async def body(inputs: Inputs) -> TaskPlan:
        return TaskPlan(tasks=inputs.tasks(inputs.planned_ids))

    return Step(
        key="task_plan",
        group="world",
        description="The scored tasks of one repeat, in the order in which every arm meets them.",
        grain="repeat",
        output=TaskPlan,
        body=body,
        parents=(task_split(),),
        settings=lambda place: {"task count": len(place.planned_ids), "tasks": tasks_digest(place, place.planned_ids)},
        show=lambda plan: {"tasks": [{"task": task.id} for task in plan.tasks]},
    )


def _sized(ids: Sequence[str]) -> dict[str, object]:
    return {"count": len(ids), "tasks": digest(ids)}
