"""Through a real llama.cpp server. Its model is too weak to solve a task, so these test the protocol alone."""

import os
from typing import Literal

import pytest

from selfsuite_dagster.llm.errors import ContextOverflow, CutOff
from selfsuite_dagster.llm.prompts import Prompt
from selfsuite_dagster.records.attempt import Message, ToolCall
from selfsuite_dagster.records.base import Record
from tests.support.asking import HELLO, LOOK_UP
from tests.support.experiments import selfsuite, selfsuite_json, write_experiment
from tests.support.models import served_model

# The model rambles, and the server holds numbers to no range. So we steer it to end each turn at its first full stop,
# to close each JSON string, list and object at once, and to write no number but 1. Token 2 ends a turn.
END_OF_TURN = {"logit_bias": [[2, 5.0]], "stop": ["."]}
CLOSERS = [['",', 150], ['"', 120], ["]", 90], ["}", 60], [",", 30]]
SHORTEST_JSON = {"logit_bias": CLOSERS + [[digit, False] for digit in "-023456789"]}


class Colour(Record):
    colour: Literal["red", "blue"]


@pytest.fixture
def url():
    return os.environ.get("SELFSUITE_TEST_LLAMA_URL") or pytest.skip("needs a server: source .ci/services/llama.sh")


def test_plain_and_selfsuite_run_on_helpdesk(url, tmp_path):
    talkers = {"max_tokens": 200, "extra_body": END_OF_TURN}
    file = write_experiment(
        tmp_path,
        repeats=1,
        concurrency=1,
        model={"name": "smollm2", "base_url": url, "max_tokens": 600, "temperature": 0, "extra_body": SHORTEST_JSON},
        roles={"agent": talkers, "customer": talkers},
        worlds={"desk": {"kind": "helpdesk", "tasks_per_repeat": 1, "onboarding_tasks": 1, "max_steps": 2}},
    )
    result = selfsuite("run", file)
    assert result.exit_code == 0, result.output
    outcomes = selfsuite_json("sql", file, "SELECT arm FROM outcomes WHERE reward IS NOT NULL ORDER BY arm")
    assert outcomes == [{"arm": "plain"}, {"arm": "selfsuite"}]
    calls = selfsuite_json("sql", file, "SELECT role, input_tokens, output_tokens FROM calls")
    assert {call["role"] for call in calls} >= {"agent", "customer", "architect", "judge"}
    assert all(call["input_tokens"] and call["output_tokens"] for call in calls)
    assert selfsuite("run", file).exit_code == 0
    assert len(selfsuite_json("sql", file, "SELECT key FROM calls")) == len(calls)


@pytest.mark.anyio
@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_both_apis_take_tools_and_a_history_with_a_broken_call(url, api):
    broken = Message(role="assistant", tool_calls=(ToolCall(id="c1", name="look_up", arguments='{"id": '),))
    history = [*HELLO, broken, Message(role="tool", tool_call_id="c1", content="Error: that is not JSON.")]
    async with served_model(url, api=api, max_tokens=200, temperature=0, extra_body=END_OF_TURN) as model:
        turn = await model.chat("agent", history, [LOOK_UP])
        assert turn.content or turn.tool_calls
        assert all(call.input_tokens and not call.notices for call in model.client.journal.calls())


@pytest.mark.anyio
async def test_a_schema_is_enforced(url):
    async with served_model(url, max_tokens=50) as model:
        assert await model.ask(Prompt("judge", "Answer the question.", "Write a poem."), Colour)
        assert len(model.calls) == 1


@pytest.mark.anyio
@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_overflow_and_the_limit_on_length_are_recognised(url, api):
    async with served_model(url, api=api, max_tokens=2, temperature=0) as model:
        with pytest.raises(ContextOverflow):
            await model.chat("agent", [Message(role="user", content="word " * 20_000)])
        with pytest.raises(CutOff):
            await model.chat("agent", [Message(role="user", content="Tell me a long story.")])
