"""Requests and replies in the form of the Responses API. Nothing is kept on the server."""

from collections.abc import Iterator
from typing import cast

from selfsuite_dagster.llm import wire
from selfsuite_dagster.llm.call import Json, Reply, Request, Usage
from selfsuite_dagster.records.attempt import Message

PATH = "/responses"


def body(request: Request) -> Json:
    settings = request.settings
    return wire.given(
        model=settings.name,
        input=[item for message in request.messages for item in _items(message)],
        tools=[{"type": "function", "strict": False, **function} for function in wire.functions(request)] or None,
        text=request.schema and {"format": {"type": "json_schema", **request.schema}},
        reasoning={"effort": settings.reasoning_effort} if settings.reasoning_effort else None,
        temperature=settings.temperature,
        max_output_tokens=settings.max_tokens,
        store=False,
        include=["reasoning.encrypted_content"],
    )


def _items(message: Message) -> Iterator[object]:
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.tool_call_id, "output": message.content}
        return
    calls = [{"type": "function_call", "call_id": call.id, **wire.function_call(call)} for call in message.tool_calls]
    if message.reasoning:
        # A reasoning item is accepted only with the items that followed it, under their own ids.
        items = cast(tuple[Json, ...], message.reasoning)
        yield from (item | calls.pop(0) if item["type"] == "function_call" else item for item in items)
        return
    if message.content or not calls:
        yield {"type": "message", "role": message.role, "content": message.content}
    yield from calls


def read(request: Request, response: Json) -> tuple[Reply, Usage]:
    def items(kind: str) -> list[Json]:
        return [item for item in response["output"] if item["type"] == kind]

    texts = ["".join(part.get("text", "") for part in item["content"]) for item in items("message")]
    message = Message(
        role="assistant",
        content="\n\n".join(texts),
        tool_calls=tuple(wire.read_call(item.get("call_id"), item) for item in items("function_call")),
        # Reasoning that has only an id refers to a stored response, and would be refused.
        reasoning=response["output"] if any(map(_has_content, items("reasoning"))) else (),
    )
    usage, limit = wire.read_usage(response, "input_tokens", "output_tokens"), request.settings.max_tokens
    # llama.cpp calls a response completed even when it stopped at the limit.
    cut = response.get("status") == "incomplete" or (limit is not None and usage.output_tokens == limit)
    return Reply(message=message, cut=cut), usage


def _has_content(reasoning: Json) -> bool:
    return bool(reasoning.get("encrypted_content") or reasoning.get("content"))
