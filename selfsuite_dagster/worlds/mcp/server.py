"""One MCP server over stdio, through the official SDK."""

import asyncio
import shlex
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import mcp
import orjson
import referencing
from jsonschema.validators import validator_for

from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.errors import SelfsuiteError
from selfsuite_dagster.records.task import Tool
from selfsuite_dagster.worlds.protocol import Session, ToolResult
from selfsuite_dagster.worlds.read_back import read_back


@asynccontextmanager
async def started(command: Sequence[str], env: Mapping[str, str], cwd: Path, seconds: float) -> AsyncIterator["Server"]:
    """The SDK adds only HOME, PATH and the like to `env`, so no key reaches the server unasked."""
    parameters = mcp.StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(env), cwd=cwd)
    stack = AsyncExitStack()
    try:
        log = stack.enter_context(tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace"))  # noqa: SIM115
        try:
            async with asyncio.timeout(seconds) as deadline:
                client = await stack.enter_async_context(mcp.Client(mcp.stdio_client(parameters, log), cache=None))
                tools = await _tools(client)
        except Exception as error:
            cause = f"gave no answer in {seconds:g} seconds" if deadline.expired() else f"failed: {_first(error)}"
            raise SelfsuiteError(f"Starting the MCP server `{shlex.join(command)}` {cause}.{_tail(log)}") from error
        yield Server(client, tools, log)
    finally:
        await stack.aclose()  # Not as a `with` block, in which the SDK would wrap our own errors in groups.


@dataclass(frozen=True)
class Server(Session):
    client: mcp.Client
    tools: Sequence[Tool]
    log: IO[str]

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        tool = next(tool for tool in self.tools if tool.name == name)
        if tool.writes and (problem := _misfit(tool, arguments)):
            return ToolResult(f"Nothing was run, because of the arguments. {problem}", error=True)
        try:
            result = await self.client.call_tool(name, arguments)
        except mcp.ConnectionClosedError:
            raise SelfsuiteError(f"The MCP server ended during a call of {name}.{_tail(self.log)}") from None
        except mcp.MCPError as error:
            text, failed = str(error), True
        else:
            text, failed = _text(result), bool(result.is_error)
        # A server does not say how far a write had got when it failed.
        return ToolResult(text, error=failed, unknown=failed and tool.writes)

    async def read_back(self, messages: Sequence[Message]) -> str | None:
        return None if all(tool.writes for tool in self.tools) else await read_back(messages, self.tools, self.call)


async def _tools(client: mcp.Client) -> list[Tool]:
    page = await client.list_tools()
    listed = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        listed += page.tools
    return [
        Tool(
            name=tool.name,
            description=tool.description or "",
            parameters=tool.input_schema,
            writes=not (tool.annotations and tool.annotations.read_only_hint),
        )
        for tool in listed
    ]


def _misfit(tool: Tool, arguments: dict[str, Any]) -> str:
    """The empty registry keeps a schema's references from being fetched."""
    validator = validator_for(tool.parameters)(tool.parameters, registry=referencing.Registry())
    return "; ".join(f"{error.json_path}: {error.message}" for error in validator.iter_errors(arguments))


def _text(result: mcp.types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return orjson.dumps(result.structured_content).decode()
    parts = (getattr(part, "resource", part) for part in result.content)
    return "\n".join(getattr(part, "text", f"[{getattr(part, 'type', 'file')}]") for part in parts)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _tail(log: IO[str]) -> str:
    log.seek(0)
    text = log.read()[-1500:].strip()
    return f" It wrote:\n{text}" if text else ""
