"""All that the loop is given."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from selfsuite_dagster.agents.attempter import Attempter
from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.memory import Lessons, Playbook
from selfsuite_dagster.records.suite import Suite
from selfsuite_dagster.records.task import Materials
from selfsuite_dagster.records.verdict import Verdict


@dataclass(frozen=True)
class Setup:
    arm: RetryArm
    materials: Materials
    attempter: Attempter
    model: Model
    suite: Suite | None = None
    lessons: Lessons | None = None
    playbook: Playbook | None = None
    """What memory starts from, if not from nothing."""
    oracle: Callable[[Attempt], Awaitable[bool]] | None = None
    evolved: Callable[[Attempt], Awaitable[Verdict]] | None = None
    """JET's judge. The reason of its one JudgeVerdict is the repair text."""
    retry_share: float | None = None
    """The share of tasks that the random gate retries."""
    replayed: bool = False
    """The attempts were recorded, so no guidance can reach them and none is paid for."""
    tasks_at_once: int = 32
    """Bounded, since each task under way may hold a copy of a world."""

    @property
    def learns(self) -> bool:
        return self.arm.learns and not self.replayed

    def __post_init__(self) -> None:
        arm = self.arm
        needed = {
            "suite": arm.uses_suite,
            "lessons": arm.warm and arm.memory == "lessons",
            "playbook": arm.warm and arm.memory == "playbook",
            "oracle": arm.signal == "oracle",
            "evolved": arm.gate == "evolved",
            "retry_share": arm.gate == "random",
        }
        if lacking := [name for name, is_needed in needed.items() if is_needed and getattr(self, name) is None]:
            raise BadInput(f"This arm cannot run without: {', '.join(lacking)}.")
