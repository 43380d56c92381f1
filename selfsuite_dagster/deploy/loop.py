"""The one loop that runs every retry arm: retrieve, attempt, judge, retry, select, learn (SelfSuite, section 4.3)."""

import asyncio
from collections.abc import Awaitable, Sequence
from typing import Any, TypeVar

from selfsuite_dagster.deploy.evaluator import Evaluator
from selfsuite_dagster.deploy.gate import Gate
from selfsuite_dagster.deploy.memory import memory_of
from selfsuite_dagster.deploy.pool import side_by_side
from selfsuite_dagster.deploy.selector import select
from selfsuite_dagster.deploy.setup import Setup
from selfsuite_dagster.deploy.signal import experience_of
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.memory.protocol import Recall
from selfsuite_dagster.records.deployment import Deployment, JudgedAttempt, TaskRun
from selfsuite_dagster.records.memory import Lesson, Lessons, Playbook
from selfsuite_dagster.records.task import Task
from selfsuite_dagster.suite.feedback import feedback_guidance
from selfsuite_dagster.suite.replies import dispensable
from selfsuite_dagster.suite.selection import Choice

T = TypeVar("T")

_NO_CHOICE = Choice(0, "The selector gave no usable reply, so the first attempt stands.")


class Loop:
    """An arm at work. Give `solve` one task at a time, and save `lessons` or `playbook` to carry on later."""

    def __init__(self, setup: Setup, tasks: Sequence[Task] = ()) -> None:
        """Only the random gate needs to know the tasks beforehand."""
        self._setup, self._gate, self._memory = setup, Gate(setup, tasks), memory_of(setup)
        self.evaluator = Evaluator(setup)
        self._learning = asyncio.Lock()
        self._history: list[TaskRun] = []

    async def solve(self, task: Task) -> TaskRun:
        model, steps = self._setup.model.at(task=task.id), _Steps()
        await steps.run("revise", self.evaluator.revise(self._history, model), None)
        recall = await steps.run("retrieve", self._retrieve(task, model), Recall())
        made = [await self._attempt_and_judge(task, recall, [], "", model)]
        while self._gate.retries(task, made):
            feedback = await steps.run("feedback", self.evaluator.feedback(made, model), "")
            made.append(await self._attempt_and_judge(task, recall, made, feedback, model))
        kept, why = await steps.run("select", select(self._setup, made, model), _NO_CHOICE)
        await steps.run("learn", self._learn(made, kept, recall.lessons, model), None)
        run = TaskRun(
            task=task.id, attempts=tuple(made), kept=kept, why_kept=why, lessons=recall.lessons, skipped=steps.skipped
        )
        if self._setup.arm.revise_every:
            self._history.append(run)
        return run

    @property
    def lessons(self) -> Lessons | None:
        return self._memory.record if self._memory and isinstance(self._memory.record, Lessons) else None

    @property
    def playbook(self) -> Playbook | None:
        return self._memory.record if self._memory and isinstance(self._memory.record, Playbook) else None

    async def _retrieve(self, task: Task, model: Model) -> Recall:
        """What the agent is shown before it acts: its memory and, with briefing, the brief."""
        if self._setup.replayed or not (self._memory or self._setup.arm.briefing):
            return Recall()
        opening = await self._setup.attempter.opening(task)
        recall = await self._memory.recall(opening, model) if self._memory else Recall()
        return Recall(_joined(recall.guidance, await self.evaluator.briefing(opening, model)), recall.lessons)

    async def _attempt_and_judge(
        self, task: Task, recall: Recall, earlier: Sequence[JudgedAttempt], feedback: str, model: Model
    ) -> JudgedAttempt:
        guidance = _joined(recall.guidance, feedback and feedback_guidance(feedback))
        attempt = await self._setup.attempter.attempt(task, len(earlier), guidance)
        last = not self._gate.has_room(task, [*(judged.attempt for judged in earlier), attempt])
        verdict = await self.evaluator.judge(attempt, earlier, recall.lessons, last, model)
        return JudgedAttempt(attempt=attempt, verdict=verdict, feedback=feedback)

    async def _learn(self, made: list[JudgedAttempt], kept: int, lessons: tuple[Lesson, ...], model: Model) -> None:
        if self._memory and (experience := await experience_of(self._setup, made, kept, lessons)):
            async with self._learning:
                await self._memory.learn(experience, model)


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


class _Steps:
    """Runs the steps that a task can do without, and notes those for which the model gave no usable reply."""

    skipped: tuple[str, ...] = ()

    async def run(self, name: str, step: Awaitable[T], otherwise: T) -> T:
        with dispensable(f"one task's step '{name}'"):
            return await step
        self.skipped += (name,)
        return otherwise


async def deploy(setup: Setup, tasks: Sequence[Task]) -> Deployment:
    """Run the tasks of one world and repeat: in order where each learns from those before, else side by side."""
    loop = Loop(setup, tasks)
    if setup.learns or setup.arm.revise_every:
        in_order = side_by_side(loop.solve, tasks, at_once=1)
        work: list[Awaitable[Any]] = [in_order, side_by_side(setup.attempter.opening, tasks, setup.tasks_at_once)]
        runs, _ = await together(work)
    else:
        runs = await side_by_side(loop.solve, tasks, setup.tasks_at_once)
    revisions = tuple(loop.evaluator.revisions)
    return Deployment(
        runs=tuple(runs), suite=setup.suite, revisions=revisions, lessons=loop.lessons, playbook=loop.playbook
    )
