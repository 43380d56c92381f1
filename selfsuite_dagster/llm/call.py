"""A request as the product means it, the reply to it, and what the journal keeps of a paid call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import orjson

from selfsuite_dagster.experiment.model import ModelSettings, Role
from selfsuite_dagster.llm.address import identity
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.base import Record, digest, digest_bytes
from selfsuite_dagster.records.task import Tool

Json = dict[str, Any]
Sample = Mapping[str, str | int]
CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Request:
    """One call, before any parameter is adapted to an endpoint."""

    role: Role
    settings: ModelSettings
    sample: Sample
    messages: Sequence[Message]
    tools: Sequence[Tool] = ()
    schema: Json | None = None
    """The name, JSON Schema and strictness of the reply."""

    @cached_property
    def key(self) -> str:
        return digest(identity(self.settings), self.role, dict(self.sample), [hash_ for hash_, _ in self.parts])

    @cached_property
    def parts(self) -> list[tuple[str, bytes]]:
        """The schema, the tools and each message, as a hash and JSON that starts with a role."""
        parts: list[object] = [("schema", "", self.schema)] if self.schema else []
        if self.tools:
            parts.append(("tools", "", [(tool.name, tool.description, tool.parameters) for tool in self.tools]))
        for message in self.messages:
            calls = [(call.name, call.arguments) for call in message.tool_calls]
            parts.append((message.role, message.content, calls))
        return [(digest_bytes(data), data) for data in map(orjson.dumps, parts)]

    @property
    def characters(self) -> int:
        return sum(len(message.content) for message in self.messages)


class Reply(Record):
    message: Message
    cut: bool = False
    """It stopped on length."""


class Usage(NamedTuple):
    """Cached tokens are among the input tokens, and reasoning tokens among the output. None is unknown."""

    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None


class Call(NamedTuple):
    """One payment. A key has several if its reply was forgotten, or if two processes asked at once."""

    key: str
    role: str
    model: str
    url: str
    sample: Sample
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    usd: float | None
    """At the price in force when it was made."""
    settings: Json
    """The parameters that were really sent."""
    notices: Sequence[str]

    @property
    def usage(self) -> Usage:
        return Usage(self.input_tokens, self.cached_tokens, self.output_tokens, self.reasoning_tokens)


class Answer(NamedTuple):
    """What an endpoint gives for a request."""

    reply: Reply
    usage: Usage
    settings: Json
    notices: Sequence[str] = ()
