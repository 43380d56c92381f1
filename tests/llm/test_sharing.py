"""What is paid for once, and what is asked afresh, on an endpoint that never answers the same twice."""

from dataclasses import replace

import pytest

from selfsuite_dagster.llm.errors import UnusableReply
from selfsuite_dagster.llm.model import ASKS
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.attempt import Message
from tests.support.asking import GRADE_IT, HELLO, LOOK_UP, Grade, grade, in_turn, never_the_same, say, talking_to
from tests.support.endpoint import ScriptedEndpoint
from tests.support.models import scripted_model, served_model

pytestmark = pytest.mark.anyio


async def test_identical_calls_are_made_once_in_flight_and_on_resume(tmp_path):
    with ScriptedEndpoint(never_the_same()) as endpoint:
        for _ in range(2):
            async with served_model(endpoint.base_url, tmp_path) as model:
                assert await together(say(model) for _ in range(5)) == ["answer 0"] * 5
                assert len(model.calls) == 1
    assert len(endpoint.requests) == 1


async def test_each_sample_role_and_request_is_a_call_of_its_own():
    async with talking_to(never_the_same()) as (model, _):
        samples = [{}, {"repeat": 0}, {"repeat": 1}, {"repeat": 0, "attempt": 1}, {"seed": 0}]
        turns = [model.at(**sample).chat("agent", HELLO) for sample in samples]
        turns += [model.chat("customer", HELLO), model.chat("agent", HELLO, [LOOK_UP]), model.chat("agent", HELLO * 2)]
        answers = await together(turns)
        assert len({answer.content for answer in answers}) == len(turns)
        assert await model.at(repeat=1).at(repeat=None).chat("agent", HELLO) == answers[0]


async def test_a_model_with_an_id_keeps_its_calls_when_it_moves(tmp_path):
    script = never_the_same()
    for _ in range(2):
        async with talking_to(script, journal=tmp_path, id="ours") as (model, _):
            assert await say(model) == "answer 0"


async def test_of_two_clients_that_ask_at_once_both_use_the_first_answer_and_both_payments_count(tmp_path):
    async with (
        talking_to(never_the_same(), delay=0.5, journal=tmp_path) as (one, endpoint),
        served_model(endpoint.base_url, tmp_path) as other,
    ):
        assert len(set(await together([say(one), say(other)]))) == 1
        assert len(list(one.client.journal.calls(one.calls))) == len(endpoint.requests)


async def test_unusable_replies_replay_until_they_are_forgotten_and_stay_paid_for():
    async with talking_to(in_turn(*["No."] * 2 * ASKS, grade(1))) as (model, endpoint):

        def both():
            return together(model.at(count=count).ask(GRADE_IT, Grade) for count in range(2))

        for _ in range(2):
            with pytest.raises(UnusableReply) as failure:
                await both()
        assert len(endpoint.requests) == 2 * ASKS
        await model.client.forget(failure.value)
        assert [reply.score for reply in await both()] == [1, 1]
        assert len(list(model.client.journal.calls())) == 2 * ASKS + 2


async def test_a_memo_is_made_once_and_brings_its_calls_to_all_who_use_it(tmp_path):
    made = []

    async def make(model):
        made.append(model.sample)
        return Message(role="assistant", content=await say(model) + "\n" + await say(model, 1))

    with ScriptedEndpoint(never_the_same()) as endpoint:
        for _ in range(2):
            async with served_model(endpoint.base_url, tmp_path) as model:
                arms = [replace(model, calls=set()) for _ in range(3)]
                memos = await together(arm.remember("attempt", Message, make) for arm in arms)
                assert {memo.content for memo in memos} == {"answer 0\nanswer 1"}
                assert [len(arm.calls) for arm in arms] == [2, 2, 2]
                await model.at(repeat=1).remember("attempt", Message, make)
    assert made == [{}, {"repeat": 1}]


async def test_a_memo_that_failed_is_made_again():
    async def fail(model):
        raise OSError

    model = scripted_model(never_the_same())
    with pytest.raises(OSError):
        await model.remember("key", Message, fail)
    assert (await model.remember("key", Message, lambda maker: maker.chat("agent", HELLO))).content == "answer 0"


async def test_a_local_model_gets_a_seed_that_follows_the_sample():
    one, other = (scripted_model(lambda request: str(request["seed"])) for _ in range(2))
    assert await say(one) == await say(other) != await say(other, 1)
