import json

import pytest

from selfsuite_dagster.records.attempt import Message, ToolCall
from selfsuite_dagster.worlds.protocol import ToolResult
from selfsuite_dagster.worlds.read_back import MAX_CHARACTERS, MAX_READ_CHARACTERS, MAX_READS, ReadBackFailed, read_back
from tests.support.agents import tool

pytestmark = pytest.mark.anyio

TOOLS = [tool("get", "id"), tool("search", "text"), tool("put", "id", writes=True), tool("create", writes=True)]


def did(name, result="ok", *, error=False, private=False, **arguments):
    call = ToolCall(id="same", name=name, arguments=json.dumps(arguments))
    asked = Message(role="user" if private else "assistant", tool_calls=(call,), private=private)
    return [asked, ToolResult(result, error).answering(call, private)]


async def observe(*steps, answer=lambda name, arguments: ToolResult("now")):
    ran = []

    async def call(name, arguments):
        ran.append((name, *arguments.values()))
        return answer(name, arguments)

    return await read_back([message for step in steps for message in step], TOOLS, call), ran


async def test_written_records_come_first_and_nothing_is_written():
    text, ran = await observe(
        did("get", id="other"),
        did("search", text="a"),
        did("get", id="a"),
        did("put", id="a"),
        did("create", '{"id": "new"}'),
    )
    assert ran == [("get", "a"), ("get", "new"), ("search", "a"), ("get", "other")]
    assert text.startswith("Successful writes by the agent: 2.")


async def test_failed_reads_and_the_customers_calls_are_not_repeated():
    text, ran = await observe(did("get", id="typo", error=True), did("get", id="device", private=True))
    assert ran == []
    assert "no successful write" in text


async def test_the_record_of_a_failed_write_is_read():
    text, ran = await observe(did("put", id="a", error=True))
    assert ran == [("get", "a")]
    assert "no successful write" in text


async def test_count_and_size_are_bounded_and_cuts_are_marked():
    steps = [did("get", id=number) for number in range(100)]
    text, ran = await observe(*steps)
    assert len(ran) == MAX_READS
    assert text.endswith(f"[cut: {100 - MAX_READS} more reads were not run]")
    text, _ = await observe(*steps, answer=lambda *_: ToolResult("x\n" * 50_000))
    assert len(text) < MAX_CHARACTERS + MAX_READ_CHARACTERS + 200
    assert "more characters]" in text


async def test_a_missing_record_is_shown_but_no_answer_at_all_is_a_failure():
    steps = did("get", id="kept"), did("put", id="deleted")
    text, _ = await observe(*steps, answer=lambda _, arguments: ToolResult("gone", arguments["id"] == "deleted"))
    assert 'get({"id":"deleted"}) fails with' in text
    with pytest.raises(ReadBackFailed):
        await observe(*steps, answer=lambda *_: ToolResult("down", error=True))
