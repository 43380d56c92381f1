"""A bounded look, through read tools alone, at the records that an attempt touched (SelfSuite, section 4.2)."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any

import orjson

from selfsuite_dagster.records.attempt import Message, answered_calls, json_object
from selfsuite_dagster.records.task import Tool
from selfsuite_dagster.worlds.protocol import ToolResult

MAX_READS = 12
MAX_READ_CHARACTERS = 4_000
MAX_CHARACTERS = 16_000

Read = tuple[str, dict[str, Any]]


class ReadBackFailed(Exception):
    """No read worked, so nothing was observed."""


async def read_back(
    messages: Sequence[Message], tools: Sequence[Tool], call: Callable[[str, dict[str, Any]], Awaitable[ToolResult]]
) -> str:
    """Show the records that the agent wrote to, then those that it looked at, as they stand now.

    Only those of `tools` that do not write are ever passed to `call`.
    """
    wrote, reads = _plan(messages, tools)
    parts: list[str] = []
    failures = 0
    for label, (name, arguments) in list(reads.items())[:MAX_READS]:
        if sum(map(len, parts)) >= MAX_CHARACTERS:
            break
        result = await call(name, arguments)
        failures += result.error
        parts.append(_shown(f"{label} {'fails with' if result.error else 'returns'}:\n{result.content}"))
    if parts and failures == len(parts):
        raise ReadBackFailed(parts[0])
    if len(parts) < len(reads):
        parts.append(f"[cut: {len(reads) - len(parts)} more reads were not run]")
    headline = f"Successful writes by the agent: {wrote}." if wrote else "The agent made no successful write."
    return "\n\n".join([headline, *(parts or ["No record that it touched can be read."])])


def _plan(messages: Sequence[Message], tools: Sequence[Tool]) -> tuple[int, dict[str, Read]]:
    """How many writes succeeded, and the distinct reads to run, most telling first."""
    readers = {tool.name: tool for tool in tools if not tool.writes}
    writers = {tool.name for tool in tools if tool.writes}
    wrote = 0
    written: list[dict[str, Any]] = []
    looked_at: list[Read] = []
    for call, result in answered_calls(messages):
        arguments = call.parsed()
        if arguments is not None and call.name in writers:
            wrote += not result.error
            # A record that the write created is named only in its result.
            written += [arguments, json_object(result.content) or {}]
        elif arguments is not None and call.name in readers and not result.error:
            looked_at.append((call.name, arguments))
    names = {name for fields in written for name in _names(fields)}
    looked_at.sort(key=lambda read: names.isdisjoint(_names(read[1])))
    reads = [read for fields in written for read in _lookups(fields, readers)] + looked_at
    return wrote, {f"{name}({_json(arguments)})": (name, arguments) for name, arguments in reads}


def _lookups(fields: dict[str, Any], readers: dict[str, Tool]) -> Iterator[Read]:
    """The reads whose required arguments are all among these fields."""
    for tool in readers.values():
        required = tool.parameters.get("required", ())
        if required and all(fields.get(name) is not None for name in required):
            yield tool.name, {name: fields[name] for name in required}


def _names(value: object) -> set[str | int]:
    """The values inside that could name a record."""
    if isinstance(value, dict | list):
        return {name for part in (value.values() if isinstance(value, dict) else value) for name in _names(part)}
    return {value} if isinstance(value, str | int) and not isinstance(value, bool) else set()


def _json(arguments: dict[str, Any]) -> str:
    return orjson.dumps(arguments, option=orjson.OPT_SORT_KEYS).decode()


def _shown(text: str) -> str:
    # Indenting later lines keeps a record's text from posing as another read.
    text = "\n    ".join(text.splitlines())
    over = len(text) - MAX_READ_CHARACTERS
    return f"{text[:MAX_READ_CHARACTERS]}\n[cut: {over} more characters]" if over > 0 else text
