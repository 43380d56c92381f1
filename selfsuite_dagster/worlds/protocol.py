"""What a world offers a tool-using agent.

A kind of world is a package `worlds/<kind>/`. Its `world.py` has `Options`, the keys that it adds to
the experiment file, and `load(options, settings, folder)`. Its `truth.py` has `load(world)`, which gives
a `Truth` or None and is imported by the ground-truth resource alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from selfsuite_dagster.records.attempt import Attempt, Message, ToolCall
from selfsuite_dagster.records.task import Materials, Task, Tool


class World(ABC):
    """Any world. Loading one, its fingerprint and its tasks are cheap, since `status` needs all three."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """A hash of the code, data and options that attempts depend on, less the tasks and their truth."""

    @abstractmethod
    def tasks(self) -> Sequence[Task]: ...

    @abstractmethod
    def materials(self) -> Materials: ...

    async def close(self) -> None:  # noqa: B027
        """Stop whatever the world started. It may be used again afterwards."""


@dataclass(frozen=True)
class ToolResult:
    content: str
    error: bool = False
    ends_attempt: bool = False
    unknown: bool = False
    """The tool hung or broke off, so nobody knows whether it took effect."""

    def answering(self, call: ToolCall, private: bool = False) -> Message:
        return Message(role="tool", content=self.content, tool_call_id=call.id, error=self.error, private=private)


@dataclass(frozen=True)
class Customer:
    """What the simulated customer is told. Nobody else sees it."""

    scenario: str
    guidelines: str = ""
    """The world's own rules for playing a customer. Empty for ours."""
    tools: tuple[Tool, ...] = ()
    greeting: str = "Hi! How can I help you today?"


class Session(ABC):
    """One copy of a world, for one attempt."""

    @abstractmethod
    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        """Run one of the agent's tools. Raise a SelfsuiteError for an outage, which is not the agent's fault."""

    async def call_as_customer(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        return ToolResult(f"There is no tool named {name}.", error=True)

    async def read_back(self, messages: Sequence[Message]) -> str | None:
        """Show the records that the attempt touched, through the agent's own read tools. None if unsupported."""
        return None

    async def end_state(self) -> JsonValue:
        """What the scorer will need beyond the messages."""
        return None


class ToolWorld(World):
    """A world in which an agent calls tools."""

    fresh_copies: bool = False
    """Whether every session starts from the same state and changes nothing real."""
    max_steps: int = 200
    max_errors: int = 10

    def customer(self, task: Task) -> Customer | None:
        """None where the task is an instruction and the agent's first plain reply ends the attempt."""
        return None

    @abstractmethod
    def open(self, task: Task) -> AbstractAsyncContextManager[Session]: ...


class ReplayWorld(World):
    """A world whose attempts were recorded, so that no agent runs."""

    @abstractmethod
    def trials(self, task: Task) -> Sequence[Attempt]: ...
