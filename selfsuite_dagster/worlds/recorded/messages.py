"""Turns logged chat messages, in OpenAI's or tau2's layout, into ours."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import orjson

from selfsuite_dagster.records.attempt import Attempt, Ending, Message, ToolCall, all_said, answered_calls
from selfsuite_dagster.records.task import Materials

_ROLES = {"developer": "system", "function": "tool"}


def read_messages(logged: Iterable[Mapping[str, Any]]) -> tuple[Message, ...]:
    """Raises `ValueError`, `KeyError`, `TypeError` or `AttributeError` on anything that is not such a list."""
    return tuple(_message(entry) for entry in _flattened(logged))


def as_attempt(task: str, messages: Sequence[Message], ending: Ending, materials: Materials) -> Attempt:
    """Less the system messages: judges are given the policy apart."""
    talk = tuple(message for message in messages if message.role != "system")
    writers = {tool.name for tool in materials.tools if tool.writes}
    writes = tuple(call for call, result in answered_calls(talk) if call.name in writers and not result.error)
    return Attempt(task=task, request=all_said(talk), messages=talk, ending=ending, writes=writes)


def _flattened(logged: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    for entry in logged:
        yield from entry.get("tool_messages") or [entry]


def _message(entry: Mapping[str, Any]) -> Message:
    written = str(entry["role"]).strip().lower()
    role: Any = _ROLES.get(written, written)
    calls = entry.get("tool_calls") or ([entry["function_call"]] if entry.get("function_call") else [])
    return Message(
        role=role,
        content=_text(entry.get("content") or entry.get("refusal")),
        tool_calls=tuple(map(_call, calls)),
        tool_call_id=str(entry.get("tool_call_id") or entry.get("id") or "") if role == "tool" else None,
        error=role == "tool" and bool(entry.get("error")),
        private=bool(entry.get("private") or entry.get("requestor") == "user" or (role == "user" and calls)),
    )


def _call(call: Mapping[str, Any]) -> ToolCall:
    function = call.get("function") or call
    arguments = function.get("arguments") or {}
    return ToolCall(id=str(call.get("id") or ""), name=function["name"], arguments=_json(arguments))


def _text(content: Any) -> str:
    if isinstance(content, list) and all(isinstance(part, dict) and "type" in part for part in content):
        return "\n".join(map(_part, content))
    return "" if content is None else _json(content)


def _part(part: Mapping[str, Any]) -> str:
    if part["type"] in (
        "tool_use",
        "tool_result",
    ):  # As text, a write would be missed and its result be the customer's.
        raise ValueError(f"a `{part['type']}` block is Anthropic's layout. Convert it to OpenAI's `tool_calls`")
    if part["type"] in ("image_url", "input_audio", "file"):
        return f"[{part['type']}]"
    return _json(part.get("text") or part.get("refusal") or part)


def _json(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()
