"""Reads the final answer out of what a model wrote."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from selfsuite_dagster.llm.call import Json
from selfsuite_dagster.records.attempt import Message

T = TypeVar("T", bound=BaseModel)

_TAG = r"(?:think|thinking|reasoning)"
_PIECE = re.compile(
    r'(?P<quoted>(?<=[:\[,])\s*"(?:[^"\\]|\\.)*+"(?=\s*[,\]}]))'  # A tag in a JSON string is only text.
    rf"|(?P<thought><{_TAG}>.*?(?:</{_TAG}>|\Z))"
    rf"|(?P<end></{_TAG}>)",  # Some chat templates put the opening tag in the prompt.
    re.DOTALL | re.IGNORECASE,
)
_OBJECT_START = re.compile(r'\{\s*["}]')
_DECODER = json.JSONDecoder(strict=False)


def without_thoughts(text: str) -> str:
    kept, position = "", 0
    for piece in _PIECE.finditer(text):
        if piece.lastgroup != "quoted":
            kept = kept + text[position : piece.start()] if piece.lastgroup == "thought" else ""
            position = piece.end()
    return (kept + text[position:]).strip()


def _objects(text: str) -> Iterator[tuple[str, Json | None]]:
    """The text of each outermost JSON object, and its value unless it is malformed."""
    end = 0
    while start := _OBJECT_START.search(text, end):
        try:
            value, end = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            value, end = None, error.pos
        except RecursionError:
            value, end = None, len(text)
        yield text[start.start() : end], value


def read_json(text: str, kind: type[T]) -> T:
    """The last object that names one of the kind's fields. An earlier draft never stands in for a bad answer."""
    objects = list(_objects(text))
    if not objects:
        raise ValueError("it holds no JSON object")
    answers = [value for source, value in objects if any(f'"{name}"' in source for name in kind.model_fields)]
    final = answers[-1] if answers else objects[-1][1]
    if final is None:
        raise ValueError("its JSON is malformed")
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


def next_turn(reply: Message, history: Sequence[Message]) -> Message:
    """The reply without thoughts, and with unique ids. Some servers give calls no id, or always the same."""
    taken = {"", *(call.id for message in history for call in message.tool_calls)}
    calls = []
    for call in reply.tool_calls:
        number = len(taken)
        while call.id in taken:
            call, number = call.model_copy(update={"id": f"call{number:05d}"}), number + 1
        taken.add(call.id)
        calls.append(call)
    return reply.model_copy(update={"content": without_thoughts(reply.content), "tool_calls": tuple(calls)})
