"""Which model answers, and how it is called."""

from typing import Any, Literal

from pydantic import Field

from selfsuite_dagster.records.base import Record

Role = Literal[
    "agent",
    "customer",
    "scorer",
    "architect",
    "brief",
    "judge",
    "feedback",
    "memory",
    "reflector",
    "curator",
    "selector",
    "proposer",
]
EXPERIMENT_ROLES: tuple[Role, ...] = ("customer", "scorer")
"""Part of the test and not of the method, so no arm may change them."""

SIMULATED = "simulated"


class Price(Record):
    """USD per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(None, ge=0)


class ModelSettings(Record):
    """A model. As an override, only the keys that are given count."""

    name: str = ""
    id: str | None = None
    """Stands for the name and URL in the journal, for a model whose URL moves."""
    base_url: str | None = None
    api_key_env: str | None = None
    api: Literal["auto", "chat", "responses"] = "auto"
    reasoning_effort: str | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    extra_body: dict[str, Any] = {}
    timeout_seconds: float = Field(300, gt=0)
    price: Price | None = None

    def overridden(self, override: "ModelSettings | None") -> "ModelSettings":
        """Apply an override. A key never follows to another server, nor a price or an id to another model."""
        if override is None:
            return self
        changes = {key: getattr(override, key) for key in override.model_fields_set}
        dropped: dict[str, Any] = {}
        if changes.get("base_url", self.base_url) != self.base_url:
            dropped |= {"api_key_env": None, "id": None, "price": None, "extra_body": {}}
        if changes.get("name", self.name) != self.name:
            dropped |= {"id": None, "price": None}
        return self.model_copy(update=dropped | changes)
