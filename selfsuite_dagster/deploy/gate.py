"""The gate: whether a task gets another attempt."""

from collections.abc import Sequence

from selfsuite_dagster.deploy.setup import Setup
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import seeded
from selfsuite_dagster.records.deployment import JudgedAttempt
from selfsuite_dagster.records.task import Task
from selfsuite_dagster.suite.effects import same_effect


class Gate:
    def __init__(self, setup: Setup, tasks: Sequence[Task]) -> None:
        self._setup = setup
        # A draw of so many tasks, not a coin for each, so that the share is matched in every repeat.
        count = round((setup.retry_share or 0) * len(tasks))
        self._drawn = set(seeded("gate", dict(setup.model.sample)).sample([task.id for task in tasks], count))

    def has_room(self, task: Task, attempts: Sequence[Attempt]) -> bool:
        """Whether another attempt could follow these, whatever their verdicts."""
        arm, (*earlier, last) = self._setup.arm, attempts
        if len(attempts) >= arm.attempts or last.irreversible:
            return False
        settled = arm.thrifty and any(same_effect(attempt, last) for attempt in earlier)
        return not settled and self._setup.attempter.can_retry(task, attempts)

    def retries(self, task: Task, made: Sequence[JudgedAttempt]) -> bool:
        match self._setup.arm.gate:
            case "always":
                wanted = True
            case "random":
                wanted = task.id in self._drawn
            case _:
                wanted = made[-1].outcome == "fail"
        return wanted and self.has_room(task, [judged.attempt for judged in made])
