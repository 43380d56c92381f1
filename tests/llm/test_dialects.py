"""Endpoints that refuse a parameter, or the chat completions API."""

import pytest

from selfsuite_dagster.llm.errors import CallFailed, CutOff
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.errors import Stop
from tests.support.asking import GRADE_IT, HELLO, LOOK_UP, Grade, grade, in_turn, say, talking_to
from tests.support.endpoint import Http, error

pytestmark = pytest.mark.anyio

REFUSALS = {
    "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
    "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
    "response_format": "This response_format type is unavailable now",
    "reasoning_effort": "Unrecognized request argument supplied: reasoning_effort",
    "top_k": "Unknown parameter: 'top_k'.",
}
USE_RESPONSES = error(
    400,
    "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. "
    "Please use /v1/responses instead.",
    param="reasoning_effort",
)
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque"}
LOOKING_UP = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "look_up"}
EVERY_OPTION = {"max_tokens": 50, "reasoning_effort": "low", "extra_body": {"top_k": 5}}


def refusing(*names):
    def script(request):
        return next((error(400, REFUSALS[name]) for name in names if name in request), grade(0.5))

    return script


def response(*output, status="completed"):
    usage = {
        "input_tokens": 100,
        "input_tokens_details": {"cached_tokens": 60},
        "output_tokens": 30,
        "output_tokens_details": {"reasoning_tokens": 20},
    }
    return Http(200, {"status": status, "error": None, "output": output, "usage": usage})


def text(words):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": words}]}


@pytest.mark.parametrize("name", REFUSALS)
async def test_a_refused_parameter_is_adapted_once_and_recorded(name, caplog):
    async with talking_to(refusing(name), **EVERY_OPTION) as (model, endpoint):
        for count in range(3):
            await model.at(count=count).ask(GRADE_IT, Grade)
        calls = list(model.client.journal.calls())
    assert [name in request for request in endpoint.requests] == [True, False, False, False]
    for call in calls:
        assert REFUSALS.keys() - call.settings.keys() == {name}
        assert name in call.notices[0]
    assert len([record for record in caplog.records if name in record.message]) == 1


async def test_calls_in_flight_together_all_adapt_and_keep_the_limit_on_length():
    async with talking_to(refusing(*REFUSALS), **EVERY_OPTION) as (model, _):
        await together(model.at(count=count).ask(GRADE_IT, Grade) for count in range(20))
        used = [call.settings for call in model.client.journal.calls()]
    assert used == [{"api": "chat", "max_completion_tokens": 50}] * 20


async def test_a_refusal_that_adapting_does_not_cure_fails_one_call_and_changes_no_other():
    blocked = error(400, "Content blocked in the request {'temperature': 0.3}")
    async with talking_to(in_turn(blocked, blocked, "Hi."), temperature=0.3) as (model, endpoint):
        with pytest.raises(CallFailed, match="Content blocked"):
            await say(model)
        assert await say(model, 1) == "Hi."
    assert endpoint.requests[-1]["temperature"] == 0.3


async def test_tools_with_reasoning_move_to_the_responses_api_and_carry_the_reasoning():
    def script(request):
        if "messages" in request:
            return USE_RESPONSES
        if len(request["input"]) > 1:
            return response(text("It has shipped."))
        return response(THOUGHT, {**LOOKING_UP, "arguments": "{broken"})

    async with talking_to(script, reasoning_effort="low", max_tokens=50) as (model, endpoint):
        turn = await model.chat("agent", HELLO, [LOOK_UP])
        history = [*HELLO, turn, Message(role="tool", tool_call_id="c1", content="shipped")]
        assert (await model.chat("agent", history, [LOOK_UP])).content == "It has shipped."
        call = next(model.client.journal.calls())
    assert endpoint.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    last = endpoint.requests[-1]
    assert last["input"][1:] == [
        THOUGHT,
        {**LOOKING_UP, "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c1", "output": "shipped"},
    ]
    assert (last["reasoning"], last["max_output_tokens"], last["store"]) == ({"effort": "low"}, 50, False)
    assert last["tools"][0]["name"] == "look_up"
    assert (call.settings["api"], call.usage) == ("responses", (100, 60, 30, 20))


async def test_api_chat_stops_rather_than_dropping_the_reasoning():
    async with talking_to(in_turn(USE_RESPONSES), reasoning_effort="low", api="chat") as (model, endpoint):
        with pytest.raises(Stop, match="api: auto"):
            await model.chat("agent", HELLO, [LOOK_UP])
    assert len(endpoint.requests) == 1


async def test_api_responses_has_schemas_cut_replies_and_failures():
    failed = Http(200, {"status": "failed", "error": {"code": "server_error", "message": "Oops"}, "output": []})
    script = in_turn(failed, response(text(grade(0.5))), response(THOUGHT, text("Hel"), status="incomplete"))
    async with talking_to(script, api="responses") as (model, endpoint):
        assert (await model.ask(GRADE_IT, Grade)).score == 0.5
        with pytest.raises(CutOff):
            await say(model)
    assert set(endpoint.paths) == {"/v1/responses"}
    assert endpoint.requests[0]["text"]["format"]["name"] == "Grade"


async def test_a_response_that_used_every_allowed_token_is_cut_whatever_its_status():
    async with talking_to(in_turn(response(text("Hel"))), api="responses", max_tokens=30) as (model, _):
        with pytest.raises(CutOff):
            await say(model)
