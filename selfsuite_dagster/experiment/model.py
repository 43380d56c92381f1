"""Which model answers, and how it is called."""

import re
from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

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


def checked_url(url: str) -> str:
    """The messages of this check and the next leave the value out, since it may hold a secret."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"\s", url):
            return url
    raise ValueError("expected a URL such as http://127.0.0.1:8000/v1")


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name) or (len(name) > 30 and not name.isupper()):
        raise ValueError("expected the name of an environment variable, such as OPENAI_API_KEY, and not the key")
    return name


def _only_extras(body: dict[str, Any]) -> dict[str, Any]:
    if taken := sorted(body.keys() & {"model", "messages", "input", "tools", "stream", "n", "response_format"}):
        raise ValueError(f"'{taken[0]}' cannot be set here")
    return body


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
    base_url: Annotated[str, AfterValidator(checked_url)] | None = None
    api_key_env: Annotated[str, AfterValidator(_variable_name)] | None = None
    api: Literal["auto", "chat", "responses"] = "auto"
    reasoning_effort: str | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    extra_body: Annotated[dict[str, Any], AfterValidator(_only_extras)] = Field(default_factory=dict)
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
