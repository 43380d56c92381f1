"""An attempt in progress: its messages, its tools and its limits."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.records.attempt import Ending, Message, ToolCall
from selfsuite_dagster.records.errors import SelfsuiteError
from selfsuite_dagster.records.task import Materials, Tool
from selfsuite_dagster.worlds.protocol import ToolResult

Call = Callable[[str, dict[str, Any]], Awaitable[ToolResult]]


class Ended(Exception):
    """The attempt is over."""

    def __init__(self, ending: Ending) -> None:
        super().__init__(f"The attempt is over: {ending.replace('_', ' ')}.")
        self.ending = ending


@dataclass(frozen=True)
class Briefing:
    """What an agent is told before it starts."""

    materials: Materials
    conversation: bool
    guidance: str

    def text(self) -> str:
        return Template(__file__, "agent").render(**vars(self)).system


@dataclass(frozen=True)
class Toolbox:
    """One party's tools, and the way to run them."""

    tools: Sequence[Tool]
    call: Call

    async def run(self, call: ToolCall) -> ToolResult:
        if all(tool.name != call.name for tool in self.tools):
            return ToolResult(f"There is no tool named {call.name}.", error=True)
        arguments = call.parsed()
        if arguments is None:
            return ToolResult("The arguments are not a valid JSON object, so nothing was run.", error=True)
        return await self.call(call.name, arguments)


def guarded(call: Call, seconds: float) -> Call:
    """Turn a tool that hangs or raises into a tool error. A world reports its own outage as a SelfsuiteError."""

    async def guarded_call(name: str, arguments: dict[str, Any]) -> ToolResult:
        try:
            async with asyncio.timeout(seconds) as deadline:
                return await call(name, arguments)
        except SelfsuiteError:
            raise
        except (Exception, SystemExit) as error:
            cause = f"gave no answer in {seconds:g} seconds" if deadline.expired() else f"failed with {error!r}"
            return ToolResult(f"{name} {cause}, so its outcome is unknown.", error=True, unknown=True)

    return guarded_call


@dataclass
class Scene:
    """Counts as tau2 does: a step is a message or one batch of tool results, and both parties' errors add up."""

    toolbox: Toolbox
    max_steps: int
    max_errors: int
    messages: list[Message]
    steps: int = 0
    errors: int = 0
    visible: list[Message] = field(init=False)
    """What the agent has seen and done."""

    def __post_init__(self) -> None:
        self.visible = list(self.messages)

    def say(self, message: Message) -> None:
        self._add(message)
        self.steps += 1

    async def use_tools(self, message: Message, toolbox: Toolbox) -> list[Message]:
        """Run a message's calls in order. Every call gets a result, so the history stays valid."""
        self.say(message)
        replies, done = [], False
        for call in message.tool_calls:
            result = ToolResult("Not run: the task had ended.", error=True) if done else await toolbox.run(call)
            done = done or result.ends_attempt
            self.errors += result.error
            replies.append(result.answering(call, message.private))
            self._add(replies[-1])
        self.steps += 1
        if done:
            raise Ended("agent_stop")
        self.check_limits()
        return replies

    def check_limits(self) -> None:
        if self.errors >= self.max_errors:
            raise Ended("error_limit")
        if self.steps >= self.max_steps:
            raise Ended("step_limit")

    def _add(self, message: Message) -> None:
        self.messages.append(message.model_copy(update={"reasoning": ()}) if message.reasoning else message)
        if not message.private:
            self.visible.append(message)
