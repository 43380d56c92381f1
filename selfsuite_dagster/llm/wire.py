"""What the chat completions API and the Responses API have in common."""

import re
from typing import Any

import orjson

from selfsuite_dagster.llm.call import Json, Request, Usage
from selfsuite_dagster.records.attempt import ToolCall


def functions(request: Request) -> list[Json]:
    return [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in request.tools]


def function_call(call: ToolCall) -> Json:
    """Servers refuse a history that holds a malformed call, even their own. Its tool error says what was wrong."""
    arguments = call.arguments if is_json_object(call.arguments) else "{}"
    return {"name": re.sub(r"[^\w-]", "_", call.name, flags=re.ASCII)[:64] or "unnamed", "arguments": arguments}


def is_json_object(text: str) -> bool:
    try:
        return isinstance(orjson.loads(text), dict)
    except orjson.JSONDecodeError:
        return False


def read_call(id_: object, function: Json) -> ToolCall:
    arguments = function.get("arguments") or "{}"
    text = arguments if isinstance(arguments, str) else orjson.dumps(arguments).decode()
    return ToolCall(id=str(id_ or ""), name=function.get("name") or "", arguments=text)


def read_usage(response: Json, input_name: str, output_name: str) -> Usage:
    usage = response.get("usage") or {}
    sent, received = _count(usage, input_name), _count(usage, output_name)
    if not sent:  # No prompt is empty: servers that do not count report zeros.
        return Usage()
    cached = _count(usage.get(f"{input_name}_details"), "cached_tokens")
    return Usage(sent, cached, received, _count(usage.get(f"{output_name}_details"), "reasoning_tokens"))


def _count(counts: Any, name: str) -> int | None:
    count = (counts or {}).get(name)
    return int(count) if isinstance(count, int | float) and count >= 0 else None


def given(**parameters: object) -> Json:
    return {name: value for name, value in parameters.items() if value is not None}
