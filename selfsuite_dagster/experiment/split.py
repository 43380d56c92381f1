"""Which task is used for what. Adding a repeat or an arm moves no task."""

from collections import deque
from collections.abc import Sequence
from itertools import cycle, islice

from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.base import digest_bytes, repeated
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.task import Task, TaskSplit

SOURCE_PARTS = ("train", "validation", "holdout", "check")


def split_tasks(experiment: Experiment, world: str, catalogue: Sequence[Task]) -> TaskSplit:
    """Onboarding and scored tasks come from the front of one shuffle, and the optional parts from its end."""
    if doubled := repeated(task.id for task in catalogue):
        raise BadInput(f"worlds.{world}: the task id '{doubled[0]}' is used twice")
    settings = experiment.worlds[world]
    shuffled = _shuffled(catalogue, f"{experiment.seed}/{world}")
    target = deque(task for task in shuffled if task.pool == "target")
    source = deque(task for task in shuffled if task.pool == "source") or target
    wanted = {"onboarding": settings.onboarding_tasks, **_source_sizes(experiment, world)}
    wanted["held_out"] = settings.held_out_tasks

    parts = {"onboarding": _take(target, wanted["onboarding"], end=0)}
    parts |= {part: _take(source, wanted[part], end=-1) for part in SOURCE_PARTS}
    parts["held_out"] = _take(target, wanted["held_out"], end=-1)
    parts["scored"] = tuple(task.id for task in islice(target, settings.scored_tasks))

    sliced = sum(_counts(settings, experiment.repeats))
    if settings.scored_tasks and settings.scored_tasks < sliced:
        raise BadInput(
            f"worlds.{world}.scored_tasks: {experiment.repeats} repeats need {sliced}, not {settings.scored_tasks}"
        )
    deployed = any(world in experiment.worlds_of(arm) for arm in experiment.arms.values())
    wanted["scored"] = max(sliced, settings.scored_tasks or int(deployed))
    if short := [part for part, count in wanted.items() if len(parts[part]) < count]:
        needs = " + ".join(f"{count} {part.replace('_', '-')}" for part, count in wanted.items() if count)
        who = f"{experiment.repeats} repeats need" if sliced else "The experiment needs"
        hint = ". `onboarding_tasks` says how many are set aside for onboarding" if wanted["onboarding"] else ""
        raise BadInput(
            f"worlds.{world}: too few tasks. {who} {needs}, but the world has "
            f"{len(catalogue)}, which leaves {len(parts[short[0]])} as {short[0].replace('_', '-')} tasks{hint}"
        )
    return TaskSplit(**parts)


def tasks_of_repeat(split: TaskSplit, settings: WorldSettings, repeat: int) -> tuple[str, ...]:
    if settings.tasks_per_repeat == "all":
        return split.scored
    *earlier, count = _counts(settings, repeat + 1)
    return split.scored[sum(earlier) :][:count]


def _counts(settings: WorldSettings, repeats: int) -> list[int]:
    """How many tasks of their own the first repeats take."""
    counts = settings.tasks_per_repeat
    if counts == "all":
        return []
    return list(islice(cycle([counts] if isinstance(counts, int) else counts), repeats))


def _source_sizes(experiment: Experiment, world: str) -> dict[str, int]:
    """Sizes may be given by the world itself or by one that names it as its source."""
    sources = [each.source for name, each in experiment.worlds.items() if (each.source.world or name) == world]
    return {part: max((getattr(source, part) for source in sources), default=0) for part in SOURCE_PARTS}


def _shuffled(tasks: Sequence[Task], seed: str) -> list[Task]:
    """Order by hash, so that a task added to the catalogue leaves the others in their order."""

    def rank(name: str) -> str:
        return digest_bytes(f"{seed}/{name}".encode())

    return sorted(tasks, key=lambda task: (rank(task.cluster or task.id), rank(task.id)))


def _take(tasks: deque[Task], count: int, end: int) -> tuple[str, ...]:
    """Take tasks from one end, and discard the rest of the last one's cluster."""
    pop = tasks.pop if end else tasks.popleft
    taken = [pop() for _ in range(min(count, len(tasks)))]
    while taken and tasks and taken[-1].cluster and tasks[end].cluster == taken[-1].cluster:
        pop()
    return tuple(task.id for task in taken)
