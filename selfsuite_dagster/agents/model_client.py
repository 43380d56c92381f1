"""An OpenAI client for a user's agent that opens no connection: the journal and the budget serve its requests."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import orjson

from selfsuite_dagster.agents.errands import Errands
from selfsuite_dagster.agents.react import agent_turn
from selfsuite_dagster.agents.scene import Ended
from selfsuite_dagster.experiment.model import ModelSettings
from selfsuite_dagster.llm.call import Json, Request
from selfsuite_dagster.llm.chat_api import PATH, body
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.task import Tool
from selfsuite_dagster.worlds.recorded.messages import read_messages


class ModelBridge:
    """Serves one attempt."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._asked: Counter[str] = Counter()
        self._replies: dict[str, Message] = {}

    def client(self, errands: Errands, most_calls: int) -> Any:
        import httpx2
        import openai

        async def respond(request: httpx2.Request) -> httpx2.Response:
            return httpx2.Response(200, json=await self._complete(request.url.path, request.content, most_calls))

        transport = httpx2.MockTransport(lambda request: errands.send(partial(respond, request)))
        settings: dict[str, Any] = {"api_key": "unused", "base_url": "http://experiment.invalid", "max_retries": 0}
        if errands.is_async:
            return openai.AsyncOpenAI(**settings, http_client=httpx2.AsyncClient(transport=transport))
        return openai.OpenAI(**settings, http_client=httpx2.Client(transport=transport))

    async def _complete(self, path: str, content: bytes, most_calls: int) -> Json:
        asked = orjson.loads(content) if path == PATH else None
        if asked is None or asked.get("stream") or asked.get("response_format"):
            raise BadInput("task.client serves chat completions only, without `stream` or `response_format`.")
        if self._asked.total() >= most_calls:
            raise Ended("step_limit")
        messages = [self._with_reasoning(message) for message in read_messages(asked["messages"])]
        tools = [_tool(tool["function"]) for tool in asked.get("tools") or ()]
        # An agent that repeats a request wants another draw, not the journal's copy of the first.
        request = digest(messages, tools)
        model = self._model.at(count=self._asked[request] or None)
        self._asked[request] += 1
        reply = await agent_turn(model, messages, tools)
        self._replies |= {call.id: reply for call in reply.tool_calls[:1]}
        finish = "tool_calls" if reply.tool_calls else "stop"
        choice = {"index": 0, "message": as_chat([reply])[0], "finish_reason": finish}
        return {"id": request, "object": "chat.completion", "created": 0, "model": asked["model"], "choices": [choice]}

    def _with_reasoning(self, message: Message) -> Message:
        """Put back the items that the endpoint wants with a tool call, which chat messages cannot carry."""
        earlier = self._replies.get(message.tool_calls[0].id) if message.tool_calls else None
        return message.model_copy(update={"reasoning": earlier.reasoning}) if earlier else message


def as_chat(messages: Sequence[Message]) -> list[Json]:
    return list(body(Request("agent", ModelSettings(), {}, messages))["messages"])


def _tool(function: Json) -> Tool:
    parameters = function.get("parameters") or {"type": "object", "properties": {}}
    return Tool(
        name=function["name"], description=function.get("description") or "", parameters=parameters, writes=False
    )
