"""How many calls a partition is likely to make in each role."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from selfsuite_dagster.analysis.forecast import GUESSED_CALLS_PER_ATTEMPT, LEEWAY, Draw, Need
from selfsuite_dagster.assets.attempts import ATTEMPT_ROLES
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.assets.step import Place, Step
from selfsuite_dagster.experiment.judge import JudgeSettings
from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.experiment.search_arm import SearchArm
from selfsuite_dagster.records.candidate import Campaign
from selfsuite_dagster.records.costs import Range
from selfsuite_dagster.records.deployment import Deployment
from selfsuite_dagster.records.judge import EvolvedJudge
from selfsuite_dagster.records.suite import Suite
from selfsuite_dagster.storage.receipt import Address, Log
from selfsuite_dagster.worlds.protocol import ReplayWorld, ToolWorld


class Workload:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._per_task: dict[tuple[str | None, str, str, str], list[float]] = defaultdict(list)
        """By asset, world, role and model, a figure from each stored deployment. None is any arm of one attempt."""
        for address in project.graph.addresses:
            if project.graph.steps[address.asset].output is Deployment:
                self._measure(address)

    def needs(self, address: Address) -> Iterator[Need]:
        step, place = self._project.graph.steps[address.asset], self._project.freshness.place(address)
        for role in step.roles:
            model = place.experiment.model_for(role, step.arm)
            if _is_called(role, step, place):
                draw = Draw(step.seed(place.experiment), *address.partition, role, model.name)
                yield Need(draw, model, self._calls(role, model.name, step, place))

    def _measure(self, address: Address) -> None:
        resources, arm = self._project.resources, self._project.graph.steps[address.asset].arm
        if (receipt := resources.store.current(address)) is None or not resources.store.is_intact(receipt):
            return
        calls = list(resources.model.journal.calls(resources.store.load(receipt.log, Log).calls))
        tasks = len({call.sample["task"] for call in calls if "task" in call.sample})
        once = isinstance(arm, RetryArm) and arm.attempts == 1
        for (role, model), count in Counter((call.role, call.model) for call in calls if tasks).items():
            for asset in (address.asset, None) if once and role in ATTEMPT_ROLES else (address.asset,):
                self._per_task[asset, str(address.partition.world), role, model].append(count / tasks)

    def _calls(self, role: Role, model: str, step: Step[Any], place: Place) -> Range:
        if step.output is Suite:
            return Range(1, 3)
        if step.output in (Campaign, EvolvedJudge) or (step.grain == "repeat" and isinstance(step.arm, SearchArm)):
            return _calls_of_search(role, step, place)
        tasks = _tasks(step, place)
        if own := self._measured(step.key, place, role, model):
            return own.scaled(tasks)
        most = step.arm.attempts if step.output is Deployment and isinstance(step.arm, RetryArm) else 1
        per_attempt = self._measured(None, place, role, model) or GUESSED_CALLS_PER_ATTEMPT[role]
        return per_attempt.times(Range(tasks, tasks * most))

    def _measured(self, asset: str | None, place: Place, role: Role, model: str) -> Range | None:
        figures = self._per_task.get((asset, place.world_name, role, model))
        return Range(min(figures), max(figures)).times(LEEWAY) if figures else None


def _is_called(role: Role, step: Step[Any], place: Place) -> bool:
    home = place.source if step.group == "judge_evolution" else place
    world = home.world
    if role == "customer":
        return isinstance(world, ToolWorld) and any(map(world.customer, world.tasks()))
    if role == "scorer":
        return home.world_settings.kind == "tau2"
    guiding = ("feedback", "memory", "reflector", "curator") if step.output is Deployment else ()
    return not (isinstance(world, ReplayWorld) and role in ("agent", *guiding))


def _tasks(step: Step[Any], place: Place) -> int:
    if step.grain == "repeat":
        return len(place.planned_ids)
    if step.group != "judge_evolution" and step.output is not Campaign:
        return len(place.split.onboarding)
    split = place.source.split
    return len(split.train) + len(split.validation) + len(split.holdout)


def _calls_of_search(role: Role, step: Step[Any], place: Place) -> Range:
    """A proposal a round, and a verdict on each of its episodes, though an episode that recurs is judged once."""
    search = place.experiment.judges if step.output is EvolvedJudge else step.arm
    if not isinstance(search, SearchArm | JudgeSettings):  # A warm start, which belongs to no one arm.
        warm = [arm for arm in place.experiment.arms.values() if isinstance(arm, SearchArm) and arm.start == "warm"]
        search = max((arm.model_copy(update={"rounds": arm.warm_rounds}) for arm in warm), key=lambda arm: arm.rounds)
    if role == "proposer":
        return Range(search.rounds if search.proposer == "model" else 0, 2 * search.rounds + 1)
    tasks = _tasks(step, place)
    episodes = tasks * (search.rounds + 1)
    if isinstance(search, SearchArm) and role == "agent":
        return Range(0, episodes * search.asks)
    judges = len(search.cross_judges) if isinstance(search, SearchArm) and step.group == "scoring" else 1
    return Range(0, episodes * judges)
