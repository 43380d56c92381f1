"""Whether two attempts did the same to the world."""

from contextlib import suppress

import orjson

from selfsuite_dagster.records.attempt import Attempt, ToolCall


def writes(attempt: Attempt) -> list[str]:
    """The attempt's writes, whatever the spacing and the order of their arguments."""
    return [f"{call.name}({_arguments(call)})" for call in attempt.writes]


def _arguments(call: ToolCall) -> str:
    with suppress(orjson.JSONDecodeError):
        return orjson.dumps(orjson.loads(call.arguments), option=orjson.OPT_SORT_KEYS).decode()
    return call.arguments


def same_effect(first: Attempt, second: Attempt) -> bool:
    if first.finished != second.finished:
        return False
    # A customer with tools changes the world too, and only their words show how.
    if any(message.private for message in first.messages + second.messages) and first.request != second.request:
        return False
    same_state = first.read_back.status == "observed" and first.read_back == second.read_back
    return writes(first) == writes(second) or (same_state and sorted(writes(first)) == sorted(writes(second)))
