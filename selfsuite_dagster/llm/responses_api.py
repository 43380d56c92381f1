"""Requests and replies in the form of the Responses API. Nothing is kept on the server."""

from collections.abc import Iterator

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
    yield from message.reasoning
    if message.content or not message.tool_calls:
        yield {"type": "message", "role": message.role, "content": message.content}
    for call in message.tool_calls:
        yield {"type": "function_call", "call_id": call.id, **wire.function_call(call)}


def read(request: Request, response: Json) -> tuple[Reply, Usage]:
    def items(kind: str) -> list[Json]:
        return [item for item in response["output"] if item["type"] == kind]

    texts = ["".join(part.get("text", "") for part in item["content"]) for item in items("message")]
    message = Message(
        role="assistant",
        content="\n\n".join(texts),
        tool_calls=tuple(wire.read_call(item.get("call_id"), item) for item in items("function_call")),
        # An item with only an id refers to a stored response, and would be refused.
        reasoning=tuple(item for item in items("reasoning") if item.get("encrypted_content") or item.get("content")),
    )
    reply = Reply(message=message, cut=response.get("status") == "incomplete")
    return reply, wire.read_usage(response, "input_tokens", "output_tokens")
