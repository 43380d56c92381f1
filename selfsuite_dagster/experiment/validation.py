"""Turns a wrong key or value into one message with its place and the nearest valid name."""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from selfsuite_dagster.records.errors import BadInput

M = TypeVar("M", bound=BaseModel)


def suggestion(name: object, valid: Iterable[str]) -> str:
    names = list(valid)
    if close := difflib.get_close_matches(str(name).lower(), names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "There are none to choose from."


def validated(model: type[M], data: object, place: str = "", other_keys: Iterable[str] = ()) -> M:
    """Validate what a user wrote at `place`, where `other_keys` are valid too."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems: dict[str, list[str]] = {}
        for details in error.errors():
            if details["type"] == "too_short" and len(details["input"]) >= details["ctx"]["min_length"]:
                continue  # Too short only because an item is wrong, which has an error of its own.
            where = ".".join(filter(None, [place, *_written_path(details, data)]))
            problems.setdefault(where, []).append(_explain(details, model, other_keys))
        lines = [f"{where or 'top level'}: {'; or '.join(dict.fromkeys(texts))}" for where, texts in problems.items()]
        raise BadInput("\n".join(lines)) from None


def _written_path(details: ErrorDetails, data: Any) -> Iterator[str]:
    """The error's location, less the names that pydantic adds for the members of a union."""
    for part in details["loc"]:
        places = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
        if part in places:
            data = data[part]
            yield str(part)
    if details["type"] == "missing":
        yield str(details["loc"][-1])


def _explain(details: ErrorDetails, model: type[BaseModel], other_keys: Iterable[str]) -> str:
    value, context = details["input"], details.get("ctx", {})
    match details["type"]:
        case "missing":
            return "this key is required"
        case "extra_forbidden":
            *path, key = details["loc"]
            return f"unknown key. {suggestion(key, [*_keys_at(model, path), *other_keys])}"
        case "literal_error":
            return f"{value!r} is not valid. " + suggestion(value, re.findall(r"'([^']*)'", context["expected"]))
        case "string_pattern_mismatch":
            return f"{value!r} is not a valid name. It must match {context['pattern']}"
        case "value_error":
            return str(context["error"])
        case "model_type" | "dict_type":
            return f"expected keys with values, not {_shown(value)}"
    return f"{details['msg'].removeprefix('Input ')}, not {_shown(value)}"


def _shown(value: object) -> str:
    return repr(value)[:60]


def _keys_at(model: type[BaseModel], path: Iterable[str | int]) -> list[str]:
    for part in path:
        if field := model.model_fields.get(str(part)):
            model = next(_models_in(field.annotation), model)
    return [name for name, field in model.model_fields.items() if not field.exclude]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
