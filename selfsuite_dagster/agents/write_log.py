"""A task's writes to a world without fresh copies. Each is logged before it runs, and so never runs twice."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from pydantic import Field, TypeAdapter
from pydantic_core import to_json

from selfsuite_dagster.agents.scene import Call
from selfsuite_dagster.records.attempt import Message, answered_calls
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.errors import Waiting
from selfsuite_dagster.worlds.protocol import ToolResult

if TYPE_CHECKING:
    from selfsuite_dagster.llm.journal import Journal

_RESULT = TypeAdapter(ToolResult)
_UNKNOWN = ToolResult(
    "The run was stopped during this call, so its outcome is unknown. It will not be run again.",
    error=True,
    unknown=True,
)


class Owner(Record):
    """All that is needed to play the writing attempt again."""

    agent: str
    """A hash of the world, task, agent and models."""
    guidance: str
    sample: dict[str, str | int]


class Write(Record):
    owner: Owner
    name: str
    arguments: dict[str, Any]
    before: tuple[Message, ...]
    """The attempt up to this call."""
    ticket: str = Field(default_factory=lambda: uuid4().hex)
    """Tells whoever logs a write whether they were the first to."""


class WriteLog:
    def __init__(self, journal: "Journal", name: str, task: str, writers: Collection[str], owner: Owner) -> None:
        self._journal, self._name, self._task, self._writers = journal, name, task, writers
        self.owner = owner
        self.writes: list[Write] = []
        self._made = 0
        self._reads: list[tuple[str, dict[str, Any] | None, ToolResult]] = []
        self._in_doubt: set[str] = set()

    async def load(self) -> None:
        """Take up what an attempt that was killed has left."""
        while stored := await self._journal.get(self._key("write", len(self.writes))):
            self.writes.append(Write.model_validate_json(stored))
        if self.writes:
            self.owner = self.writes[0].owner
            answered = answered_calls(self.writes[-1].before)
            self._reads = [(c.name, c.parsed(), ToolResult(result.content, result.error)) for c, result in answered]

    @property
    def replaying(self) -> bool:
        return self._made < len(self.writes)

    def around(self, call: Call, messages: Sequence[Message]) -> Call:
        """`messages` is the attempt, which grows as it goes."""

        async def logged_call(name: str, arguments: dict[str, Any]) -> ToolResult:
            if name not in self._writers:
                return self._earlier_read(name, arguments) or await call(name, arguments)
            if name in self._in_doubt:
                return ToolResult(f"Not run: an earlier call of {name} may have taken effect.", error=True)
            result = await self._write(Write(owner=self.owner, name=name, arguments=arguments, before=messages), call)
            if result.unknown:
                self._in_doubt.add(name)
            return result

        return logged_call

    def stuck(self, why: str = "the agent now takes another path") -> Waiting:
        """A stop is not the agent's fault, so what it left half done is never scored."""
        writes = ", ".join(f"{write.name}({to_json(write.arguments).decode()})" for write in self.writes)
        return Waiting(
            f"an attempt at the task '{self._task}' was stopped after it had begun these real writes: {writes}. "
            f"Nothing more is written, because {why}. To go on without it, check those writes by hand, "
            "then remove the task or give it a new id."
        )

    async def _write(self, write: Write, call: Call) -> ToolResult:
        number = self._made
        stored = await self._journal.claim(self._key("write", number), write.model_dump_json())
        logged = Write.model_validate_json(stored)
        self.writes[number : number + 1] = [logged]
        if (logged.owner, logged.name, logged.arguments) != (write.owner, write.name, write.arguments):
            raise self.stuck()
        self._made += 1
        first = logged.ticket == write.ticket
        result = await call(write.name, write.arguments) if first else _UNKNOWN
        # A write that is being retraced keeps the result that it had.
        stored = await self._journal.claim(self._key("result", number), _RESULT.dump_json(result).decode())
        return _RESULT.validate_json(stored)

    def _earlier_read(self, name: str, arguments: dict[str, Any]) -> ToolResult | None:
        """A replay must see the world as it was before the writes, or the agent would take another path."""
        same = (read for read in self._reads if self.replaying and read[:2] == (name, arguments))
        if read := next(same, None):
            self._reads.remove(read)
        return read[2] if read else None

    def _key(self, kind: str, number: int) -> str:
        return digest(self._name, kind, number)
