"""How far a refresh has come, and what went wrong in it."""

from collections import Counter
from collections.abc import Generator, Iterator

from selfsuite_dagster.assets.refresh import Outcome, Refresh
from selfsuite_dagster.records.errors import SelfsuiteError, Stop, Waiting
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
        self.delegated = False
        """Other machines computed what was due, so this one finds it fresh."""
        self._stopped: Stop | None = None
        self._refresh: Refresh | None = None
        self._outcomes: Generator[Outcome, None, None] | None = None

    def follow(self, refresh: Refresh) -> Iterator[Outcome]:
        self._refresh, self._outcomes = refresh, refresh.outcomes()
        if self._stopped:
            self.stop(str(self._stopped))
        return self._outcomes

    def stop(self, reason: str) -> None:
        """Start no more calls. Safe from any thread, and before the refresh has begun."""
        self._stopped = Stop(reason)
        if self._refresh:
            self._refresh.stop(reason)

    def interrupt(self) -> None:
        """Stop, and wait for the calls in flight. A signal that finds Dagster at work never reaches the refresh."""
        self.stop("interrupted")
        if self._outcomes:
            self._outcomes.close()

    def show(self, done: int) -> None:
        """For a terminal to override, like `tell`."""

    def tell(self, news: str) -> None:
        pass

    def add(self, outcome: Outcome) -> str | None:
        """Count an outcome. Gives a line to log at each tenth of the way."""
        elsewhere = self.delegated and outcome.state == "fresh" and outcome.address in self.due
        waits = isinstance(outcome.error, Waiting)
        self.counts["computed" if elsewhere else "waiting" if waits else outcome.state] += 1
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
        return self._refresh.stopped if self._refresh else self._stopped

    @property
    def resumable(self) -> bool:
        return self.stopped is not None or any(isinstance(error, Stop) for _, error in self.failures)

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
