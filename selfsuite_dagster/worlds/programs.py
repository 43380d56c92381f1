"""What a world offers an agent program (JET)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from selfsuite_dagster.records.task import Task
from selfsuite_dagster.worlds.protocol import World


class InvalidAction(Exception):
    """A program sent something that is no action at all, such as NaN."""


class Episode(ABC):
    """One task, stepped by the host for a confined program. Nothing that it returns tells the reward."""

    observation: JsonValue
    done: bool

    @abstractmethod
    def step(self, action: JsonValue) -> None: ...

    @abstractmethod
    def end_state(self) -> JsonValue:
        """What the scorer will need."""


@dataclass(frozen=True)
class ProgramKit:
    """The texts with which a search starts."""

    interface: str
    """Observations and actions, as the proposer is told of them."""
    seed_program: str
    """Python that defines `act(observation, memory)`: `memory` is a dict kept for one episode, and the global
    `ask(prompt)` returns the model's reply."""
    rubric: str
    """The fixed rubric by which a model scores a trajectory."""
    written_judge: str | None = None
    """A judge program written for this project, where the rule can be rebuilt from observations."""


class ProgramWorld(World):
    max_steps: int = 100

    @abstractmethod
    def kit(self) -> ProgramKit: ...

    @abstractmethod
    def start(self, task: Task) -> Episode: ...


def read_kit(folder: Path) -> ProgramKit:
    """A kit kept as one file for each of its fields."""
    files = [*folder.glob("*.md"), *folder.glob("[!_]*.py")]
    return ProgramKit(**{file.stem: file.read_text(encoding="utf-8") for file in files})
