"""Reads the final answer out of what a model wrote."""

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from selfsuite_dagster.llm.call import Json
from selfsuite_dagster.llm.wire import is_json_object
from selfsuite_dagster.records.attempt import Message

T = TypeVar("T", bound=BaseModel)

_TAG = r"(?:think|thinking|reasoning)"
_THOUGHT = re.compile(rf"<{_TAG}>.*?(?:</{_TAG}>|\Z)", re.DOTALL | re.IGNORECASE)
_END_OF_THOUGHT = re.compile(rf"</{_TAG}>", re.IGNORECASE)
_OBJECT_START = re.compile(r"""\{\s*["'}]""")


def without_thoughts(text: str) -> str:
    if is_json_object(text):  # Any tag in it is quoted text.
        return text.strip()
    # Some chat templates write the opening tag into the prompt, so only the closing one comes back.
    return _END_OF_THOUGHT.split(_THOUGHT.sub("", text))[-1].strip()


def read_json(text: str, kind: type[T]) -> T:
    """The last object that speaks of the kind's fields. An earlier draft never stands in for a bad final answer."""
    final, position = None, 0
    while start := _OBJECT_START.search(text, position):
        try:
            value, position = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (ValueError, RecursionError):
            raise ValueError("its JSON is malformed") from None
        if final is None or value.keys() & kind.model_fields.keys():
            final = value
    if final is None:
        raise ValueError("it holds no JSON object")
    try:
        return kind.model_validate_json(json.dumps(final), extra="ignore")
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, e['loc'])) or 'the object'}: {e['msg']}" for e in error.errors()[:5]]
        raise ValueError("; ".join(problems)) from None


@cache
def schema_of(kind: type[BaseModel]) -> Json:
    schema = kind.model_json_schema()
    return {"name": kind.__name__, "strict": _make_strict(schema), "schema": schema}


def _make_strict(schema: Any) -> bool:
    """Close every object and require all its fields, in place. False if the schema has an open part."""
    if "$ref" in schema:
        for sibling in schema.keys() - {"$ref"}:
            del schema[sibling]
        return True
    schema.pop("title", None)
    schema.pop("default", None)
    if "properties" in schema:
        schema |= {"required": list(schema["properties"]), "additionalProperties": False}
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    inner += [schema["items"]] if "items" in schema else []
    closed = "anyOf" in schema or "properties" in schema or schema.get("type", "object") != "object"
    return all([closed and "prefixItems" not in schema, *map(_make_strict, inner)])


def with_unique_ids(reply: Message, history: Sequence[Message]) -> Message:
    """Some servers give tool calls no id, or the same one each time."""
    taken = {"", *(call.id for message in history for call in message.tool_calls)}
    calls = []
    for call in reply.tool_calls:
        number = len(taken)
        while call.id in taken:
            call, number = call.model_copy(update={"id": f"call{number:05d}"}), number + 1
        taken.add(call.id)
        calls.append(call)
    return reply.model_copy(update={"content": without_thoughts(reply.content), "tool_calls": tuple(calls)})
