"""What the rest of the product calls: a turn, a text or a typed reply from the model that plays a role."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import orjson
from pydantic import BaseModel

from selfsuite_dagster.experiment.model import ModelSettings, Role
from selfsuite_dagster.llm.address import identity
from selfsuite_dagster.llm.call import Json, Reply, Request, Sample
from selfsuite_dagster.llm.client import Client
from selfsuite_dagster.llm.errors import ContextOverflow, CutOff, UnusableReply
from selfsuite_dagster.llm.prompts import Prompt
from selfsuite_dagster.llm.replies import next_turn, read_json, schema_of, without_thoughts
from selfsuite_dagster.llm.shortening import shortenings
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.task import Tool

__all__ = ["Model", "identity"]

T = TypeVar("T", bound=BaseModel)
R = TypeVar("R", bound=Record)
V = TypeVar("V")

ASKS = 3
_CUT = "it was cut off before its end"
_QUOTED_CHARACTERS = 8000


@dataclass(frozen=True)
class Model:
    client: Client
    settings: Mapping[Role, ModelSettings]
    """The roles that may be called."""
    sample: Sample = field(default_factory=dict)
    """Which draw this is. The same request in the same sample is the same call, whichever arm makes it."""
    calls: set[str] = field(default_factory=set)
    """The journal keys of every call used, whether it was paid for now or earlier."""

    def at(self, **sample: str | int | None) -> "Model":
        """The same model and log in a narrower sample. None drops a key."""
        merged = {name: value for name, value in {**self.sample, **sample}.items() if value is not None}
        return Model(self.client, self.settings, merged, self.calls)

    def identity(self, role: Role) -> Mapping[str, object]:
        return identity(self._settings_of(role))

    async def chat(self, role: Role, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Message:
        """One assistant turn, which says something or calls tools."""
        keys = []
        for asked in range(ASKS):
            request = self._request(role, messages, asked, tools=tools)
            reply = await self._complete(request)
            keys.append(request.key)
            if reply.cut:
                raise CutOff(f"the {role}'s reply is unusable: {_CUT}", keys)
            message = next_turn(reply.message, messages)
            if message.content or message.tool_calls:
                return message
        raise UnusableReply(f"the {role}'s reply was empty {ASKS} times", keys)

    async def write(self, prompt: Prompt) -> str:
        return await self._insist(prompt, str)

    async def ask(self, prompt: Prompt, reply: type[T], check: Callable[[T], None] | None = None) -> T:
        """A reply of that type. `check` raises ValueError to have the model told what is wrong and asked again."""

        def read(text: str) -> T:
            value = read_json(text, reply)
            if check:
                check(value)
            return value

        # Some endpoints ignore or refuse a response format, so the prompt states it too.
        schema = schema_of(reply)
        form = f"Reply with one JSON object that follows this schema:\n{orjson.dumps(schema['schema']).decode()}"
        return await self._insist(replace(prompt, system=f"{prompt.system}\n\n{form}".strip()), read, schema)

    async def remember(self, key: object, kind: type[R], make: Callable[["Model"], Awaitable[R]]) -> R:
        """Make a record once for this key and sample. The key must name all else that it depends on."""
        name, journal = digest("memo", key, dict(self.sample)), self.client.journal
        async with self.client.turn(name):
            stored = await journal.get(name)
            if stored is None:
                maker = replace(self, calls=set())
                try:
                    made = await make(maker)
                finally:
                    self.calls.update(maker.calls)
                stored = await journal.claim(name, f"{' '.join(sorted(maker.calls))}\n{made.model_dump_json()}")
        calls, _, value = stored.partition("\n")
        self.calls.update(calls.split())
        return kind.model_validate_json(value)

    async def _insist(self, prompt: Prompt, read: Callable[[str], V], schema: Json | None = None) -> V:
        """Ask until `read` accepts the text, saying each time what was wrong."""
        keys: list[str] = []
        correction: list[Message] = []
        for asked in range(ASKS):
            key, reply = await self._fitted(prompt, correction, asked, schema)
            keys.append(key)
            text = "" if reply.cut else without_thoughts(reply.message.content)
            problem = _CUT if reply.cut else "it is empty"
            if text:
                try:
                    return read(text)
                except ValueError as error:
                    problem = str(error)
            correction = _correction(text, problem, reply.cut)
        failure = CutOff if reply.cut else UnusableReply
        raise failure(f"the {prompt.role}'s reply was unusable {ASKS} times, the last because {problem}", keys)

    async def _fitted(
        self, prompt: Prompt, correction: list[Message], asked: int, schema: Json | None
    ) -> tuple[str, Reply]:
        shorter = shortenings(prompt)
        while True:
            request = self._request(prompt.role, _opening(prompt) + correction, asked, schema=schema)
            try:
                return request.key, await self._complete(request)
            except ContextOverflow:
                if (short := next(shorter, None)) is None:
                    raise
                prompt = short

    def _request(
        self,
        role: Role,
        messages: Sequence[Message],
        asked: int,
        tools: Sequence[Tool] = (),
        schema: Json | None = None,
    ) -> Request:
        sample = {**self.sample, "reask": asked} if asked else self.sample
        return Request(role, self._settings_of(role), sample, tuple(messages), tools, schema)

    async def _complete(self, request: Request) -> Reply:
        reply = await self.client.complete(request)
        self.calls.add(request.key)
        return reply

    def _settings_of(self, role: Role) -> ModelSettings:
        if role not in self.settings:
            raise LookupError(f"the role '{role}' was not declared, so its model is in no fingerprint")
        settings = self.settings[role]
        if role == "judge" and settings.temperature is None:
            return settings.model_copy(update={"temperature": 0.0})
        return settings


def _opening(prompt: Prompt) -> list[Message]:
    """Some endpoints refuse a conversation with no user turn."""
    if not (prompt.system and prompt.user):
        return [Message(role="user", content=prompt.system or prompt.user)]
    return [Message(role="system", content=prompt.system), Message(role="user", content=prompt.user)]


def _correction(text: str, problem: str, cut: bool) -> list[Message]:
    again = "Give your whole answer again, more briefly." if cut else "Give your whole answer again, corrected."
    return [
        Message(role="assistant", content=text[-_QUOTED_CHARACTERS:] or "(no usable answer)"),
        Message(role="user", content=f"That answer cannot be used: {problem}. {again}"),
    ]
