"""What a retry arm did with the tasks of one world and repeat. It holds no ground truth."""

from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.memory import Lesson, Lessons, Playbook
from selfsuite_dagster.records.suite import Suite
from selfsuite_dagster.records.verdict import Verdict


class JudgedAttempt(Record):
    attempt: Attempt
    verdict: Verdict | None = None
    """None where nothing judged it."""
    feedback: str = ""
    """What the agent was told before this attempt about the one before."""

    @property
    def outcome(self) -> str | None:
        return self.verdict.outcome if self.verdict else None


class TaskRun(Record):
    task: str
    attempts: tuple[JudgedAttempt, ...]
    kept: int
    """The index of the attempt that was submitted."""
    why_kept: str
    lessons: tuple[Lesson, ...] = ()
    """The lessons retrieved for the task, with their ledgers at that time."""
    skipped: tuple[str, ...] = ()
    """Steps, such as `retrieve` or `learn`, that the task went without because the model gave no usable reply."""


class SuiteRevision(Record):
    after_tasks: int
    suite: Suite


class Deployment(Record):
    runs: tuple[TaskRun, ...]
    suite: Suite | None = None
    """The suite that the first task met."""
    revisions: tuple[SuiteRevision, ...] = ()
    lessons: Lessons | None = None
    playbook: Playbook | None = None
    """Memory as it stood after the last task."""
