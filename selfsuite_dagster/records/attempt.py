"""One attempt by a tool-using agent at one task."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import orjson
from pydantic import JsonValue

from selfsuite_dagster.records.base import Record

STOP_TOKEN = re.compile("###(?:STOP|TRANSFER|OUT-OF-SCOPE)###")
"""How a simulated customer leaves."""

Ending = Literal[
    "customer_stop",
    "agent_stop",
    "step_limit",
    "error_limit",
    "context_overflow",
    "length_limit",
    "empty_reply",
]


class ToolCall(Record):
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, so possibly broken."""

    def parsed(self) -> dict[str, Any] | None:
        """The arguments, or None if they are no JSON object."""
        return json_object(self.arguments.strip() or "{}")


def json_object(text: str) -> dict[str, Any] | None:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return None
    return value if isinstance(value, dict) else None


class Message(Record):
    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    error: bool = False
    """A tool result that reports a failure."""
    private: bool = False
    """The customer's own tool calls and their results, which only the customer and the scorer see."""
    reasoning: tuple[JsonValue, ...] = ()
    """Opaque items that the endpoint wants back on the next turn. Never part of a stored attempt."""


def answered_calls(messages: Sequence[Message]) -> Iterator[tuple[ToolCall, Message]]:
    """Each of the agent's tool calls that got a result, with that result."""
    waiting: dict[str | None, ToolCall] = {}
    for message in messages:
        if message.role == "assistant":
            waiting = {call.id: call for call in message.tool_calls}
        elif not message.private and message.tool_call_id in waiting:
            yield waiting.pop(message.tool_call_id), message


def all_said(messages: Sequence[Message]) -> str:
    """What the customer told the agent, which is the task as judges see it. Several turns are numbered."""
    said = (STOP_TOKEN.sub("", m.content).strip() for m in messages if m.role == "user" and not m.private)
    turns = [turn for turn in said if turn]
    return turns[0] if len(turns) == 1 else "\n".join(_turn(f"turn {n}", turn) for n, turn in enumerate(turns, 1))


class ReadBack(Record):
    """What read-only queries showed after an attempt."""

    status: Literal["observed", "no_state", "unsupported"] = "unsupported"
    """`no_state` is a read-back that failed. `unsupported` is a world that has none."""
    text: str = ""


class Attempt(Record):
    task: str
    request: str
    """The task as judges see it: its instruction, or all that the customer said."""
    messages: tuple[Message, ...]
    ending: Ending
    writes: tuple[ToolCall, ...] = ()
    """The agent's successful calls of tools that write, in order."""
    read_back: ReadBack = ReadBack()
    end_state: JsonValue = None
    """Whatever the world's scorer needs beyond the messages. It never enters a prompt."""
    irreversible: bool = False
    """It changed a world that has no fresh copies, so it can be neither retried nor discarded."""

    @property
    def finished(self) -> bool:
        return self.ending in ("customer_stop", "agent_stop")

    @property
    def visible(self) -> tuple[Message, ...]:
        return tuple(message for message in self.messages if not message.private)

    def transcript(self) -> str:
        """The attempt as text for judges and learners: only what the agent itself saw and did."""
        lines = [line for message in self.visible for line in _lines(message)]
        if not self.finished:
            lines.append(f"[cut off: {self.ending.replace('_', ' ')}]")
        return "\n".join(lines)


def _lines(message: Message) -> list[str]:
    speaker = {"system": "system", "user": "customer", "assistant": "agent", "tool": "tool result"}[message.role]
    said = [("tool error" if message.error else speaker, message.content)]
    turns = said if message.content or message.role == "tool" else []
    turns += [("agent calls", f"{call.name}({call.arguments})") for call in message.tool_calls]
    return [_turn(label, text) for label, text in turns]


def _turn(label: str, text: str) -> str:
    """Indenting later lines keeps text from posing as another turn."""
    return f"[{label}] " + "\n    ".join(text.splitlines())


class Attempts(Record):
    attempts: tuple[Attempt, ...]
