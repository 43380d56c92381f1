"""A model endpoint over real HTTP on loopback, whose answers and faults a test scripts.

A script takes the request's body and returns a text, a message dict (see `call`, `cut`), or a fault: `Http`, `error`,
`OVERFLOW`, `DROP`, `HANG`. It may be async. Requests to /responses must be answered with an `Http`.
"""

import asyncio
import inspect
import json
import socket
import threading
from dataclasses import dataclass, field

import orjson
from aiohttp import web


@dataclass(frozen=True)
class Http:
    """A response exactly as given."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def error(status, message, headers=None, **details):
    return Http(status, {"error": {"message": message, **details}}, headers or {})


OVERFLOW = error(400, "This model's maximum context length is 8192 tokens.", code="context_length_exceeded")
DROP = object()
HANG = object()
PASSING_FAULTS = [
    error(429, "Rate limit reached.", {"Retry-After": "0"}),
    error(500, "The server had an error."),
    Http(502, "<html>Bad Gateway</html>"),
    error(503, "Overloaded."),
    Http(200, "<html>Please sign in</html>"),
    Http(200, {"choices": []}),
    error(200, "The upstream provider failed."),
    {"role": "assistant", "content": "Half of a", "finish_reason": "abort"},
    error(500, "Context size has been exceeded."),  # llama.cpp, when other requests have filled its cache.
    DROP,
]


def call(name, /, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "type": "function", "function": function}]}


def cut(text):
    """A reply that stopped on length."""
    return {"role": "assistant", "content": text, "finish_reason": "length"}


def schema_name(request):
    return request.get("response_format", {}).get("json_schema", {}).get("name")


def as_message(answer):
    return {"role": "assistant", "content": answer} if isinstance(answer, str) else answer


def completion(answer, prompt_tokens):
    """A message dict may carry its own `finish_reason` and `usage`."""
    message = dict(as_message(answer))
    reason = message.pop("finish_reason", "tool_calls" if message.get("tool_calls") else "stop")
    written = len(orjson.dumps(message)) // 4
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": written, "total_tokens": prompt_tokens + written}
    usage = message.pop("usage", usage)
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return {"id": "1", "object": "chat.completion", "created": 0, "model": "", "choices": [choice], "usage": usage}


class ScriptedEndpoint:
    def __init__(self, script, delay=0.0):
        self.script = script
        self.delay = delay
        self.requests = []
        self.headers = []
        self.paths = []
        self.in_flight = 0
        self.most_in_flight = 0
        self._script_errors = []

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
        self.base_url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[self._serve(listener)], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()
        self._loop.close()
        if self._script_errors:
            raise self._script_errors[0]

    async def _serve(self, listener):
        runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.05)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        await self._closing.wait()
        await runner.cleanup()

    async def _handle(self, request):
        try:
            raw = await request.content.read()
        except ConnectionResetError:  # The client was killed while it was sending.
            return web.Response()
        body = orjson.loads(raw)
        self.requests.append(body)
        self.headers.append(request.headers)
        self.paths.append(request.path_qs)
        answer = await self._answer(body)
        if answer is HANG:
            await self._closing.wait()
        if answer is HANG or answer is DROP:
            if request.transport:
                request.transport.abort()
            return web.Response()
        if not isinstance(answer, Http):
            answer = Http(200, completion(answer, len(raw) // 4))
        is_text = isinstance(answer.body, str)
        return web.Response(
            status=answer.status,
            body=answer.body.encode() if is_text else orjson.dumps(answer.body),
            content_type="text/html" if is_text else "application/json",
            headers=answer.headers,
        )

    async def _answer(self, body):
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            if self.delay:
                await asyncio.sleep(self.delay)
            answer = self.script(body)
            return await answer if inspect.isawaitable(answer) else answer
        except Exception as failure:
            self._script_errors.append(failure)
            return error(400, "the test's script raised")
        finally:
            self.in_flight -= 1
