"""One attempt's tools, and the read-back that follows it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from selfsuite_dagster.records.attempt import Message, ToolCall, answered_calls
from selfsuite_dagster.worlds.protocol import Session, ToolResult
from selfsuite_dagster.worlds.read_back import read_back
from selfsuite_dagster.worlds.tau2.environment import Domain, Environment

_ANY_RECORD = "get_details_by_id"


@dataclass(frozen=True)
class Tau2Session(Session):
    """Tools run in the event loop: most take a tenth of a millisecond, less than a hand-over to a thread."""

    domain: Domain
    environment: Environment
    with_device: bool

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        return self.environment.call("assistant", name, arguments)

    async def call_as_customer(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        return self.environment.call("user", name, arguments)

    async def read_back(self, messages: Sequence[Message]) -> str:
        # Searches, lists and the calculator show no record that an attempt could have changed.
        tools = [tool for name, tool in self.domain.tools["assistant"].items() if tool.writes or name[:4] == "get_"]
        records = await read_back([*self._implied_reads(messages), *messages], tools, self.call)
        return "\n\n".join([records, *(self._device() if self.with_device else ())])

    def _implied_reads(self, messages: Sequence[Message]) -> Iterator[Message]:
        """Telecom's writes name a `line_id` or `bill_id`, but the tool that shows those records takes an `id`."""
        tools = self.domain.tools["assistant"]
        for call, result in answered_calls(messages) if _ANY_RECORD in tools else ():
            if not result.error and tools[call.name].writes:
                arguments = call.parsed() or {}
                read = orjson.dumps({"id": arguments.get("line_id") or arguments.get("bill_id")}).decode()
                yield Message(role="assistant", tool_calls=(ToolCall(id=call.id, name=_ANY_RECORD, arguments=read),))
                yield Message(role="tool", tool_call_id=call.id)

    def _device(self) -> Iterator[str]:
        for name, tool in self.domain.tools["user"].items():
            if not tool.writes and not tool.parameters.get("required"):
                shown = "\n    ".join(self.environment.call("user", name, {}).content.splitlines())
                yield f"On the customer's device, {name}() returns:\n    {shown}"
