"""What a world shows in public. None of these types has a field for ground truth."""

from typing import Any, Literal

from selfsuite_dagster.records.base import Record


class Task(Record):
    id: str
    """Names the task in tables. It may give the answer away, so it never enters a prompt."""
    instruction: str = ""
    """Empty where a customer opens the conversation."""
    setup: str = ""
    """A hash of the scenario and initial state, which only the world and its customer see."""
    pool: Literal["target", "source"] = "target"
    """`source` marks the near side of a world's own shift, such as WebShop's clothing."""
    cluster: str = ""
    """Tasks of one cluster, such as the goals of one product, never fall on both sides of a split."""


class Tool(Record):
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema."""
    writes: bool


class Materials(Record):
    """All that the agent and the architect are told about a world."""

    summary: str
    policy: str
    tools: tuple[Tool, ...] = ()
    has_read_back: bool = True
    version: str = ""
    """Which release of the world's tasks this is, for the record."""


class TaskSplit(Record):
    """The ids of a world's tasks, by use. No task is in two parts."""

    onboarding: tuple[str, ...] = ()
    scored: tuple[str, ...] = ()
    held_out: tuple[str, ...] = ()
    train: tuple[str, ...] = ()
    validation: tuple[str, ...] = ()
    holdout: tuple[str, ...] = ()
    check: tuple[str, ...] = ()


class TaskPlan(Record):
    """The tasks of one repeat, in the order in which every arm meets them."""

    tasks: tuple[Task, ...]
