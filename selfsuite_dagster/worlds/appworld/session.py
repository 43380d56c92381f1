"""One attempt's interpreter, on a borrowed server."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from pydantic import JsonValue

from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.worlds.appworld.read_back import Call, Docs, reads_after
from selfsuite_dagster.worlds.appworld.servers import EXPERIMENT, Server, ServerLost
from selfsuite_dagster.worlds.protocol import Session, ToolResult

LONGEST_OUTPUT = 20_000
LONGEST_RECORD = 5_000
LONGEST_READ_BACK = 30_000


class Interpreter(Session):
    """If code takes the server down, a new one runs the earlier code again, and the attempt goes on."""

    def __init__(self, server: Server, task: str, docs: Docs, seconds: int) -> None:
        self._server, self._task, self._docs, self._seconds = server, task, docs, seconds
        self._ran: list[str] = []
        self._prepared = asyncio.create_task(self._prepare())

    async def ready(self) -> None:
        await asyncio.shield(self._prepared)  # a tool call that gives up waiting must not stop the preparing

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        code = arguments.get("code")
        if not isinstance(code, str):
            return ToolResult("`code` must be a string of Python, so nothing was run.", error=True)
        await self.ready()
        try:
            output = await self._server.post("execute", task_id=self._task, code=code)
            completed = await self._server.post("task_completed", task_id=self._task)
        except (ServerLost, asyncio.CancelledError) as error:
            self._prepared = asyncio.create_task(self._recover())
            if isinstance(error, asyncio.CancelledError):
                raise
            return ToolResult("The interpreter crashed. It is back as it was before this code.", error=True)
        self._ran.append(code)
        failed = output.startswith("Execution failed.")
        return ToolResult(_cut(output, LONGEST_OUTPUT), error=failed, ends_attempt=completed)

    async def read_back(self, messages: Sequence[Message]) -> str:
        await self.ready()
        reads, unshown = reads_after([Call(**call) for call in await self._server.post("calls")], self._docs)
        lines = [f"No read API shows the effect of {', '.join(unshown)}."] if unshown else []
        for done, read in enumerate(reads):
            if sum(map(len, lines)) > LONGEST_READ_BACK:
                lines.append(f"[{len(reads) - done} more reads left out]")
                break
            record = json.dumps(await self._server.post("get", **read.request()), ensure_ascii=False)
            lines.append(f"{read} -> {_cut(record, LONGEST_RECORD)}")
        return "\n".join(lines)

    async def end_state(self) -> JsonValue:
        await self.ready()
        return self._server.changed_files(self._task)

    async def close(self) -> None:
        """A server that is not in a known state is stopped, so the next attempt gets a new one."""
        self._prepared.cancel()
        if any(await asyncio.gather(self._prepared, return_exceptions=True)):
            await self._server.stop()

    async def _prepare(self) -> None:
        self._server.stage(self._task, "dbs")  # and not the ground truth, since the agent's code can read files
        settings = {"experiment_name": EXPERIMENT, "load_ground_truth": False, "timeout_seconds": self._seconds}
        await self._server.post("initialize", task_id=self._task, **settings)
        await self._server.post("watch")
        for code in self._ran:
            await self._server.post("execute", task_id=self._task, code=code)

    async def _recover(self) -> None:
        await self._server.stop()
        await self._prepare()


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n[{len(text) - limit} more characters left out]"
