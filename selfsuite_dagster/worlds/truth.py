"""What a world's ground truth offers. Only the ground-truth resource and the worlds' own `truth.py` import this."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt


class Truth(ABC):
    success_threshold: float = 0.5

    @abstractmethod
    def fingerprint(self, task: str) -> str:
        """A cheap hash of the task's truth and of the code that scores it."""

    @abstractmethod
    async def reward(self, attempt: Attempt, model: Model) -> float:
        """Score a finished attempt, offline. `model` has the role `scorer` only.

        A program's episode arrives as an attempt with no messages and its `end_state`.
        """

    def needs_scorer(self, task: str) -> bool:
        """Whether `reward` may call the model."""
        return False

    def hidden_texts(self, task: str) -> Sequence[str]:
        """Strings of the truth that nothing in the ordinary run of a task would say, for the audit to look for."""
        return ()

    def setup_texts(self, task: str) -> Sequence[str]:
        """Strings of the setup, such as the scenario. They are hidden too, unless the customer says them."""
        return ()
