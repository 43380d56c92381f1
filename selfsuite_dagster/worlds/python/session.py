"""One attempt's state, and calls of the tools on it."""

import asyncio
import copy
import inspect
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, closing
from functools import partial
from typing import Any

import orjson
from pydantic import JsonValue
from pydantic_core import to_json

from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.errors import BadInput, SelfsuiteError
from selfsuite_dagster.worlds.loading import explain
from selfsuite_dagster.worlds.own.worker import Worker
from selfsuite_dagster.worlds.protocol import Session, ToolResult
from selfsuite_dagster.worlds.python.tools import Refusal, Tools, TypedTool, as_text
from selfsuite_dagster.worlds.read_back import read_back


@asynccontextmanager
async def open_session(
    tools: Tools, typed: Mapping[str, TypedTool], setup: JsonValue, seconds: float
) -> AsyncIterator["_Session"]:
    with closing(Worker()) as worker:
        session = _Session(tools, typed, worker, seconds)
        await session.start(setup)
        yield session


class _Session(Session):
    def __init__(self, tools: Tools, typed: Mapping[str, TypedTool], worker: Worker, seconds: float) -> None:
        self._tools, self._typed, self._worker, self._seconds = tools, typed, worker, seconds
        self.state: object = None

    async def start(self, setup: JsonValue) -> None:
        if make := self._tools.state:
            arguments = [copy.deepcopy(setup)] if takes_setup(make, setup) else []
            self.state = await self._required("state", partial(make, *arguments))

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        tool = self._typed[name]
        try:
            result = await self._worker.run(tool.bound(self.state, arguments))
        except Refusal as refusal:
            return ToolResult(str(refusal), error=True)
        except SelfsuiteError:
            raise
        except Exception as error:
            # Nothing tells how far a write had got when it raised.
            return ToolResult(f"{type(error).__name__}: {error}", error=True, unknown=tool.tool.writes)
        return ToolResult(as_text(result))

    async def read_back(self, messages: Sequence[Message]) -> str | None:
        tools = [typed.tool for typed in self._typed.values()]
        return await read_back(messages, tools, self.call) if self._tools.read else None

    async def end_state(self) -> JsonValue:
        if self._tools.end_state is None:
            return None
        value = await self._required("end_state", partial(self._tools.end_state, self.state))
        try:
            state: JsonValue = orjson.loads(to_json(value, inf_nan_mode="null"))
        except ValueError as error:
            raise BadInput(f"`end_state` must give something that JSON can hold: {error}") from None
        return state

    async def _required(self, name: str, function: Callable[[], Any]) -> Any:
        """Run a function whose failure is the world's and not the agent's."""
        try:
            async with asyncio.timeout(self._seconds) as deadline:
                return await self._worker.run(function)
        except Exception as error:
            cause = f"took over {self._seconds:g} seconds" if deadline.expired() else f"failed with {explain(error)}"
            raise SelfsuiteError(f"The world's `{name}` function {cause}") from error


def takes_setup(make: Callable[..., Any], setup: JsonValue) -> bool:
    """A task without a setup leaves a parameter's default alone."""
    first = next(iter(inspect.signature(make).parameters.values()), None)
    return first is not None and (setup is not None or first.default is first.empty)
