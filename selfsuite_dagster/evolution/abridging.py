"""Trajectories as text that fits a prompt. All of it is JSON, so nothing inside can pose as the prompt's own lines."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

from selfsuite_dagster.records.candidate import Trajectory

T = TypeVar("T")

STEPS_SHOWN = 12
LAST_STEPS = 4


def abridged(value: object, limit: int = 2000) -> str:
    text = json.dumps(_rounded(value), ensure_ascii=False)
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} [{len(text) - limit} characters left out] {text[-limit // 2 :]}"


def shown(trajectory: Trajectory) -> str:
    """Its last steps, and an even sample of those before."""
    steps = list(enumerate(trajectory["steps"]))
    kept = [*spread(steps[:-LAST_STEPS], STEPS_SHOWN - LAST_STEPS), *steps[-LAST_STEPS:]]
    lines = [f"instruction: {abridged(trajectory['instruction'])}"]
    lines += [f"steps[{index}]: {abridged(step, 1200)}" for index, step in kept]
    return "\n".join([*lines, f"final_observation: {abridged(trajectory['final_observation'])}"])


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count` items, evenly spaced from the first to the last."""
    if len(items) <= count:
        return list(items)
    return [items[round(place * (len(items) - 1) / (count - 1))] for place in range(count)]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 3) if isinstance(value, float) else value
