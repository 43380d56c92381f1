"""How far a refresh has come, and what went wrong in it."""

from collections import Counter
from collections.abc import Sequence

from selfsuite_dagster.assets.refresh import Outcome, Refresh
from selfsuite_dagster.records.errors import SelfsuiteError, Stop
from selfsuite_dagster.storage.receipt import Address

MILESTONES = 10


class Progress:
    def __init__(self) -> None:
        self.due: set[Address] = set()
        self.done = 0
        self.counts: Counter[str] = Counter()
        self.finished: set[str] = set()
        """The assets of which a partition is now up to date."""
        self.failures: list[tuple[Address, Exception]] = []
        self.refresh: Refresh | None = None

    def start(self, due: Sequence[Address], refresh: Refresh) -> None:
        self.due, self.refresh = set(due), refresh

    def add(self, outcome: Outcome) -> str | None:
        """Count an outcome. Gives a line to log at each tenth of the way."""
        self.counts[outcome.state] += 1
        if outcome.receipt:
            self.finished.add(outcome.address.asset)
        if outcome.error:
            self.failures.append((outcome.address, outcome.error))
        if outcome.address not in self.due:
            return None
        self.done += 1
        reached = self.done * MILESTONES // len(self.due) > (self.done - 1) * MILESTONES // len(self.due)
        return f"{self.done} of {len(self.due)} partitions settled" if reached else None

    @property
    def stopped(self) -> Stop | None:
        return self.refresh.stopped if self.refresh else None

    @staticmethod
    def cause(error: Exception) -> str:
        return str(error) if isinstance(error, SelfsuiteError) else f"{type(error).__name__}: {error}"

    def problems(self) -> list[str]:
        """One line for each distinct cause."""
        by_cause: dict[str, list[Address]] = {}
        for address, error in self.failures:
            by_cause.setdefault(self.cause(error), []).append(address)
        lines = [
            f"{first}{f' and {len(others)} more' if others else ''}: {cause}"
            for cause, (first, *others) in by_cause.items()
        ]
        return [*lines, f"stopped: {self.stopped}"] if self.stopped else lines

    @property
    def exit_code(self) -> int:
        """A fault (1) goes before bad input (2), and both before a stop that the next run resumes (3)."""
        errors = [error for _, error in self.failures] + ([self.stopped] if self.stopped else [])
        return min((error.exit_code if isinstance(error, SelfsuiteError) else 1 for error in errors), default=0)
