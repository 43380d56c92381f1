"""What the loop needs of a memory, and what it hands over to learn from."""

from dataclasses import dataclass
from typing import Protocol

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.memory import Lesson, Lessons, Playbook


@dataclass(frozen=True)
class Recall:
    """What the agent is shown before a task."""

    guidance: str = ""
    lessons: tuple[Lesson, ...] = ()


@dataclass(frozen=True)
class Graded:
    attempt: Attempt
    success: bool | None
    """None leaves the grading to the learner."""
    findings: tuple[str, ...] = ()
    labelled: bool = False
    """The grade is a label, where otherwise it is a judge's opinion."""


@dataclass(frozen=True)
class Experience:
    """A completed task."""

    submitted: Graded
    discarded: tuple[Graded, ...] = ()
    lessons: tuple[Lesson, ...] = ()
    """Those that were retrieved for it."""


class Memory(Protocol):
    @property
    def record(self) -> Lessons | Playbook:
        """All that it holds, from which it can be rebuilt."""

    async def recall(self, opening: str, model: Model) -> Recall: ...

    async def learn(self, experience: Experience, model: Model) -> None: ...
