"""Memory fitted before deployment from one label per onboarding attempt (SelfSuite, section 5.2)."""

from collections.abc import Sequence

from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.memory.ace import PlaybookMemory
from selfsuite_dagster.memory.lessons import LessonMemory
from selfsuite_dagster.memory.protocol import Experience, Graded, Memory
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.labels import Labels
from selfsuite_dagster.records.memory import Lessons, Playbook
from selfsuite_dagster.records.suite import Suite
from selfsuite_dagster.records.task import Materials


async def warm_playbook(
    arm: RetryArm, attempts: Sequence[Attempt], labels: Labels, materials: Materials, model: Model
) -> Playbook:
    memory = PlaybookMemory(arm, materials, Playbook())
    await _teach(memory, attempts, labels, model)
    return memory.record


async def warm_lessons(
    arm: RetryArm, suite: Suite, attempts: Sequence[Attempt], labels: Labels, materials: Materials, model: Model
) -> Lessons:
    memory = LessonMemory(arm, suite.families, materials, Lessons())
    await _teach(memory, attempts, labels, model)
    return memory.record


async def _teach(memory: Memory, attempts: Sequence[Attempt], labels: Labels, model: Model) -> None:
    success = {label.task: label.success for label in labels.labels}
    for attempt in attempts:
        graded = Graded(attempt, success[attempt.task], labelled=True)
        await memory.learn(Experience(graded), model.at(task=attempt.task))
