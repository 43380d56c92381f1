"""Trajectories as text that fits a prompt. All of it is JSON, so nothing inside can pose as the prompt's own lines."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

from selfsuite_dagster.records.candidate import Trajectory

T = TypeVar("T")

STEPS_SHOWN = 12
LAST_STEPS = 4
TEXT_SHOWN = 1000


def abridged(value: object) -> str:
    """Long texts lose their middle first, so that the fields after them still show."""
    return cut(json.dumps(_shortened(value), ensure_ascii=False), 2 * TEXT_SHOWN)


def shown(trajectory: Trajectory) -> str:
    """Its last steps, and an even sample of those before."""
    steps = list(enumerate(trajectory["steps"]))
    kept = [*spread(steps[:-LAST_STEPS], STEPS_SHOWN - LAST_STEPS), *steps[-LAST_STEPS:]]
    lines = [f"instruction: {abridged(trajectory['instruction'])}"]
    lines += [f"steps[{index}]: {abridged(step)}" for index, step in kept]
    return "\n".join([*lines, f"final_observation: {abridged(trajectory['final_observation'])}"])


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count` items, evenly spaced from the first to the last."""
    if len(items) <= count:
        return list(items)
    return [items[round(place * (len(items) - 1) / (count - 1))] for place in range(count)]


def _shortened(value: Any) -> Any:
    match value:
        case dict():
            return {key: _shortened(item) for key, item in value.items()}
        case list():
            return [_shortened(item) for item in value]
        case str():
            return cut(value, TEXT_SHOWN)
    return round(value, 3) if isinstance(value, float) else value


def cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} [{len(text) - limit} characters left out] {text[-limit // 2 :]}"
