"""The settings that every kind of world shares."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, PositiveInt

from selfsuite_dagster.records.base import Record

Kind = Literal["helpdesk", "tau2", "appworld", "pusht", "webshop", "python", "mcp", "recorded"]
PROGRAM_KINDS: tuple[Kind, ...] = ("pusht", "webshop")


class Source(Record):
    """How many labelled source tasks JET gets, and from which world."""

    world: str | None = None
    train: int = Field(0, ge=0)
    validation: int = Field(0, ge=0)
    holdout: int = Field(0, ge=0)
    check: int = Field(0, ge=0)


def _named_world(value: Any) -> Any:
    return {"world": value} if isinstance(value, str) else value


class WorldSettings(Record):
    """Keys beyond these belong to the world's kind, which checks them when it loads."""

    model_config = ConfigDict(extra="allow")

    kind: Kind
    group: str | None = None
    tasks_per_repeat: PositiveInt | Literal["all"] | Annotated[list[PositiveInt], Field(min_length=1)] = "all"
    """A list is taken in turn, as in 8 or 9."""
    scored_tasks: PositiveInt | None = None
    """Caps the scored part of the catalogue."""
    onboarding_tasks: int = Field(10, ge=0)
    held_out_tasks: int = Field(0, ge=0)
    source: Annotated[Source, BeforeValidator(_named_world)] = Source()
    labels: Literal["ground_truth", "expert"] = "ground_truth"
    """Who labels the onboarding attempts."""
    agent: str | None = None
    """`module:attribute` of a callable that replaces the ReAct agent."""
    task_view: Literal["conversation", "scenario"] = "conversation"
    read_back: Literal["agent_tools", "with_device"] = "agent_tools"
    max_steps: PositiveInt | None = None
    tool_timeout_seconds: float = Field(60, gt=0)
