"""Replies that are wrapped, wrong, cut or malformed."""

import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfsuite_dagster.llm.errors import ContextOverflow, CutOff, UnusableReply
from selfsuite_dagster.llm.model import ASKS, Model
from selfsuite_dagster.llm.prompts import Prompt
from selfsuite_dagster.llm.replies import read_json, schema_of, without_thoughts
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.scores import CandidateScore
from selfsuite_dagster.records.suite import Suite
from tests.support.asking import GRADE_IT, HELLO, LOOK_UP, Grade, grade, in_turn, talking_to
from tests.support.endpoint import OVERFLOW, cut, error, schema_name

pytestmark = pytest.mark.anyio

DRAFT, FINAL = grade(1), grade(0.25)
NOTHING = {"role": "assistant", "content": None}


@pytest.mark.parametrize(
    "answer",
    [
        FINAL,
        f"```json\n{FINAL}\n```",
        f"Sure! In the form {{score}}, it is:\n{FINAL}\nThe call {{}} with {json.dumps({'id': 4})} was wrong.",
        f"<think>Perhaps {DRAFT}? No.</think>\n{FINAL}",
        f"Perhaps {DRAFT}? No.</think>\n```\n{FINAL}\n```",
        f"{FINAL}<think>Or rather {DRAFT}</think>",
        f"My first thought was {DRAFT}, but my answer is {FINAL}",
        f'The form is {{"reasons": [...], "score": <number>}}, so: {FINAL}',
        f"The agent sent {{'id': 4}}, which was wrong.\n{FINAL}\nIt should send {{'id': 5}}.",
        '{"reasons": ["it printed </think> and\nwent on"], "score": 0.25, "confidence": "high"}',
        '<think>Hm.</think>```json\n{"reasons": ["it printed <think> and </think>"], "score": 0.25}\n```',
        {"role": "assistant", "content": [{"type": "thinking", "thinking": DRAFT}, {"type": "text", "text": FINAL}]},
        {"role": "assistant", "content": FINAL, "reasoning_content": DRAFT},
        {"role": "assistant", "content": None, "reasoning": FINAL},
    ],
)
async def test_the_final_answer_is_read_at_the_first_asking(answer):
    async with talking_to(in_turn(answer)) as (model, endpoint):
        assert (await model.ask(GRADE_IT, Grade)).score == 0.25
    assert [schema_name(request) for request in endpoint.requests] == ["Grade"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("It looks fine to me.", "no JSON object"),
        (NOTHING, "empty"),
        ({**NOTHING, "reasoning": f"Perhaps {DRAFT}"}, "empty"),
        (f"<think>Perhaps {DRAFT}", "empty"),
        ('{"reasons": [], "score": 1}', "reasons"),
        (grade(7), "score"),
        ('{"reasons": ["x"], "score": NaN}', "score"),
        (f"First {DRAFT}, but finally {grade(7)}", "score"),
        (f'First {DRAFT}, but finally {{"reasons": ["x"], "score": 0,,}}', "malformed"),
        (f'{{"example": {DRAFT}, "mine": ', "malformed"),
        ('{"score":' * 5000, "malformed"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_an_unusable_reply_fails_by_name_after_a_few_askings(answer, cause):
    async with talking_to(in_turn(answer)) as (model, endpoint):
        with pytest.raises(UnusableReply, match=f"judge.*{cause}"):
            await model.ask(GRADE_IT, Grade)
    assert len(endpoint.requests) == ASKS


async def test_the_model_is_told_what_was_wrong():
    def not_half(reply):
        if reply.score == 0.5:
            raise ValueError("take a side")

    async with talking_to(in_turn(grade(7), grade(0.5), FINAL)) as (model, endpoint):
        assert (await model.ask(GRADE_IT, Grade, not_half)).score == 0.25
    _, second, third = (request["messages"] for request in endpoint.requests)
    assert second[-2]["content"] == grade(7)
    assert "less than or equal to 1" in second[-1]["content"]
    assert "take a side" in third[-1]["content"]


async def test_the_prompt_states_the_schema_for_endpoints_that_ignore_it():
    async with talking_to(in_turn(FINAL)) as (model, endpoint):
        await model.ask(GRADE_IT, Grade)
    assert '"reasons"' in endpoint.requests[0]["messages"][0]["content"]


async def test_cut_text_is_never_used_and_its_tokens_are_counted():
    async with talking_to(in_turn(cut(DRAFT))) as (model, endpoint):
        for use in (model.ask(GRADE_IT, Grade), model.write(GRADE_IT), model.chat("agent", HELLO)):
            with pytest.raises(CutOff):
                await use
        calls = list(model.client.journal.calls(model.calls))
    assert DRAFT not in [message["content"] for request in endpoint.requests for message in request["messages"]]
    assert len(calls) == len(endpoint.requests) == 2 * ASKS + 1
    assert all(call.output_tokens and call.usd for call in calls)


async def test_text_that_was_cut_is_asked_for_again():
    async with talking_to(in_turn(cut("def act("), "<think>Shorter.</think>def act(): ...")) as (model, _):
        assert await model.write(GRADE_IT) == "def act(): ..."


async def test_an_empty_turn_is_asked_for_again_and_then_fails():
    async with talking_to(in_turn(NOTHING, "<think>Hm.</think>Hi.", NOTHING)) as (model, _):
        assert (await model.chat("agent", HELLO)).content == "Hi."
        with pytest.raises(UnusableReply, match="customer"):
            await model.chat("customer", HELLO)


async def test_malformed_tool_calls_reach_the_agent_and_leave_the_history_valid():
    functions = [
        {"id": "same", "function": {"name": "look_up", "arguments": '{"id": '}},
        {"id": "same", "function": {"name": "no such.tool", "arguments": {"id": 4}}},
        {"function": {"name": None, "arguments": ""}},
    ]
    async with talking_to(in_turn({**NOTHING, "tool_calls": functions})) as (model, endpoint):
        history = list(HELLO)
        for _ in range(3):
            turn = await model.chat("agent", history, [LOOK_UP])
            history += [turn, *(Message(role="tool", tool_call_id=call.id) for call in turn.tool_calls)]
    assert [call.arguments for call in turn.tool_calls] == ['{"id": ', '{"id":4}', "{}"]
    sent = endpoint.requests[-1]["messages"]
    calls = [call for message in sent for call in message.get("tool_calls", ())]
    assert [call["id"] for call in calls] == [message["tool_call_id"] for message in sent if message["role"] == "tool"]
    assert len({call["id"] for call in calls} - {""}) == 6
    assert [(call["function"]["name"], json.loads(call["function"]["arguments"])) for call in calls[:3]] == [
        ("look_up", {}),
        ("no_such_tool", {"id": 4}),
        ("unnamed", {}),
    ]


@pytest.mark.parametrize(
    "overflow",
    [
        OVERFLOW,
        error(400, "the request exceeds the available context size", type="exceed_context_size_error"),
        error(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        error(400, "'max_tokens' is too large: 900. This model's maximum context length is 4096 tokens"),
    ],
)
async def test_overflow_ends_a_turn_and_shortens_a_transcript(overflow):
    def small_context(request):
        return overflow if len(json.dumps(request["messages"])) > 6000 else FINAL

    transcript = "START " + "words " * 5000 + "END"
    prompt = Prompt("judge", "Grade.", f"Task.\n{transcript}\nState: fine.", shortenable=("fine", transcript))
    async with talking_to(small_context, max_tokens=900) as (model, endpoint):
        with pytest.raises(ContextOverflow):
            await model.chat("agent", [Message(role="user", content=transcript)])
        with pytest.raises(ContextOverflow):
            await model.ask(Prompt("judge", transcript, transcript[::-1], (transcript,)), Grade)
        assert (await model.ask(prompt, Grade)).score == 0.25
    seen = endpoint.requests[-1]["messages"][1]["content"]
    assert seen.startswith("Task.\nSTART")
    assert seen.endswith("END\nState: fine.")
    assert "characters left out" in seen


async def test_only_judges_default_to_temperature_zero():
    async with talking_to(in_turn("Fine.")) as (model, endpoint):
        await model.write(GRADE_IT)
        await model.chat("agent", HELLO)
    async with talking_to(in_turn("Fine."), temperature=0.7) as (model, warm):
        await model.write(GRADE_IT)
    assert [request.get("temperature") for request in endpoint.requests + warm.requests] == [0, None, 0.7]


async def test_a_role_that_was_not_declared_cannot_be_called():
    async with talking_to(in_turn("Fine.")) as (model, endpoint):
        with pytest.raises(LookupError, match="judge"):
            await Model(model.client, {"agent": model.settings["agent"]}).write(GRADE_IT)
    assert not endpoint.requests


def test_schemas_are_strict_where_they_can_be():
    def objects(node):
        if isinstance(node, dict):
            yield from [node] * ("properties" in node)
            for child in node.values():
                yield from objects(child)

    form = schema_of(Suite)
    jsonschema.Draft202012Validator.check_schema(form["schema"])
    found = list(objects(form["schema"]))
    assert form["strict"]
    assert len(found) == 4
    assert all(node["required"] == list(node["properties"]) and not node["additionalProperties"] for node in found)
    assert not schema_of(CandidateScore)["strict"]


fragments = st.sampled_from(["<think>", "</think>", "{", "}", '"', "```", DRAFT, "\n", " so "])


@given(reason=st.lists(fragments).map("".join), fence=st.sampled_from(["{}", "```json\n{}\n```", "So: {} Done."]))
def test_no_quoted_text_changes_the_answer(reason, fence):
    answer = Grade(reasons=(reason,), score=0)
    text = f"<think>{DRAFT}</think>" + fence.format(answer.model_dump_json())
    assert read_json(without_thoughts(text), Grade) == answer
