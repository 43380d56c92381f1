"""Requests and replies in the form of the chat completions API."""

from selfsuite_dagster.llm import wire
from selfsuite_dagster.llm.call import Json, Reply, Request, Usage
from selfsuite_dagster.records.attempt import Message

PATH = "/chat/completions"


def body(request: Request) -> Json:
    settings = request.settings
    return wire.given(
        model=settings.name,
        messages=[_message(message) for message in request.messages],
        tools=[{"type": "function", "function": function} for function in wire.functions(request)] or None,
        response_format=request.schema and {"type": "json_schema", "json_schema": request.schema},
        reasoning_effort=settings.reasoning_effort,
        temperature=settings.temperature,
        max_tokens=settings.max_tokens,
    )


def _message(message: Message) -> Json:
    sent: Json = {"role": message.role, "content": message.content}
    if message.tool_calls:
        calls = [{"id": c.id, "type": "function", "function": wire.function_call(c)} for c in message.tool_calls]
        sent |= {"content": message.content or None, "tool_calls": calls}
    if message.tool_call_id:
        sent["tool_call_id"] = message.tool_call_id
    return sent


def read(request: Request, response: Json) -> tuple[Reply, Usage]:
    choice = response["choices"][0]
    if choice.get("finish_reason") in ("error", "abort"):
        raise ValueError("the server broke off the reply")
    reply = read_message(request, choice["message"], choice.get("finish_reason"))
    return reply, wire.read_usage(response, "prompt_tokens", "completion_tokens")


def read_message(request: Request, message: Json, finish_reason: str | None) -> Reply:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    if not content and request.schema:
        # vLLM can file a reply that was held to a schema under reasoning. Real reasoning is never bare JSON.
        reasoning = str(message.get("reasoning") or message.get("reasoning_content"))
        content = reasoning if wire.is_json_object(reasoning) else ""
    calls = tuple(wire.read_call(call.get("id"), call["function"]) for call in message.get("tool_calls") or ())
    said = Message(role="assistant", content=content, tool_calls=calls)
    return Reply(message=said, cut=finish_reason in ("length", "content_filter"))
