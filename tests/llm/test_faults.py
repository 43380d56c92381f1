"""Endpoints that throttle, break, hang or turn the run away."""

import asyncio
import random
import socket
import time
from email.utils import formatdate

import pytest

from selfsuite_dagster.llm.endpoint import TRUNCATING
from selfsuite_dagster.llm.errors import CallFailed
from selfsuite_dagster.llm.faults import fault_of
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import Stop
from tests.support.asking import HELLO, in_turn, say, talking_to
from tests.support.endpoint import DROP, HANG, PASSING_FAULTS, Http, error
from tests.support.models import served_model
from tests.support.waiting import until

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("fault", [*PASSING_FAULTS, HANG])
async def test_a_passing_fault_is_retried_and_never_journalled(fault):
    async with talking_to(in_turn(fault, fault, "Hi."), timeout_seconds=0.5 if fault is HANG else 60) as (model, _):
        assert await say(model) == "Hi."
        assert model.client.journal.mark() == 1


async def test_a_fifth_of_calls_failing_changes_no_conversation():
    async def conversation(model, number):
        history = [Message(role="user", content=str(number))]
        for _ in range(5):
            history += [await model.chat("agent", history), *HELLO]
        return history

    async def run(share):
        draw = random.Random(0)
        script = lambda request: draw.choice(PASSING_FAULTS) if draw.random() < share else digest(request)  # noqa: E731
        async with talking_to(script) as (model, endpoint):
            return await together(conversation(model, number) for number in range(40)), len(endpoint.requests)

    (clean, needed), (shaken, made) = await run(0), await run(0.2)
    assert shaken == clean
    assert made > 1.15 * needed


async def test_retry_after_is_honoured():
    arrivals = []

    def script(request):
        arrivals.append(time.monotonic())
        return "Hi." if len(arrivals) > 1 else error(429, "Slow down", {"Retry-After": "0.3"})

    async with talking_to(script) as (model, _):
        await say(model)
    assert arrivals[1] - arrivals[0] >= 0.3


def test_retry_after_may_be_a_date_milliseconds_or_nonsense():
    assert 100 < fault_of(429, "", {"retry-after": formatdate(time.time() + 200, usegmt=True)}).retry_after <= 200
    assert fault_of(429, "", {"retry-after-ms": "1500", "retry-after": "2"}).retry_after == 1.5
    assert fault_of(429, "", {"retry-after": "soon"}).retry_after == 0


async def test_concurrency_is_lowered_while_the_endpoint_is_busy_and_then_regained():
    room, turned_away = 2, []

    async def script(request):
        if endpoint.in_flight > room:
            turned_away.append(request)
            return error(429, "Slow down")
        await asyncio.sleep(0.01 if room == 2 else 0.2)
        return "Hi."

    async with talking_to(script, concurrency=16) as (model, endpoint):
        await together(say(model, count) for count in range(60))
        assert len(turned_away) < 60
        room, endpoint.most_in_flight = 100, 0
        await together(say(model, count) for count in range(60, 180))
    assert 12 <= endpoint.most_in_flight <= 16


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (error(429, "You exceeded your current quota.", code="insufficient_quota"), "quota"),
        (error(400, "Your credit balance is too low to access the API."), "quota"),
        (error(402, "Payment required"), "quota"),
        (error(401, "Incorrect API key provided"), "refused the key"),
        (error(404, "The model `gpt-9` does not exist.", code="model_not_found"), "gpt-9"),
        (error(400, "Invalid model name passed in model=gpt-9"), "gpt-9"),
        (error(429, "Daily limit", {"Retry-After": "86400"}), "86400 s"),
    ],
)
async def test_a_lasting_refusal_stops_every_call_at_once_and_can_be_resumed(answer, cause, tmp_path):
    async with talking_to(in_turn("Hi.", answer), concurrency=1, journal=tmp_path) as (model, endpoint):
        results = await asyncio.gather(*(say(model, count) for count in range(10)), return_exceptions=True)
        assert results[0] == "Hi."
        assert all(isinstance(result, Stop) and cause in str(result) for result in results[1:])
        assert len(endpoint.requests) == 2
        endpoint.script = in_turn("Back.")
        async with served_model(endpoint.base_url, tmp_path) as resumed:
            assert await together(say(resumed, count) for count in range(10)) == ["Hi."] + ["Back."] * 9


async def test_an_outage_is_a_stop():
    async with talking_to(in_turn("Hi.", DROP)) as (model, _):
        await say(model)
        with pytest.raises(Stop, match="10 times in a row"):
            await say(model, 1)


async def test_an_address_where_nothing_listens_is_given_up_sooner():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        async with served_model(f"http://127.0.0.1:{silent.getsockname()[1]}/v1") as model:
            with pytest.raises(Stop, match=r"127\.0\.0\.1.* 4 times"):
                await say(model)


async def test_a_request_that_always_breaks_a_working_endpoint_fails_alone():
    async with talking_to(lambda request: Http(500) if "poison" in str(request) else "Hi.") as (model, _):
        poisoned = asyncio.create_task(model.chat("agent", [Message(role="user", content="poison")]))
        count = 0
        while not poisoned.done():
            assert await say(model, count := count + 1) == "Hi."
        with pytest.raises(CallFailed, match="HTTP 500"):
            await poisoned


async def test_a_stop_ends_waiting_calls_while_calls_in_flight_land():
    held = True

    async def script(request):
        if len(endpoint.requests) == 1:
            return error(500, "Oops", {"Retry-After": "600"})
        await until(lambda: not held)
        return "Hi."

    async with talking_to(script, concurrency=2) as (model, endpoint):
        calls = [asyncio.create_task(say(model, count)) for count in range(6)]
        await until(lambda: len(endpoint.requests) == 3)
        model.client.stop("interrupted")
        await until(lambda: sum(call.done() for call in calls) == 4)
        assert {str(call.exception()) for call in calls if call.done()} == {"interrupted"}
        held = False
        assert (await asyncio.gather(*calls, return_exceptions=True)).count("Hi.") == 2
        assert model.client.journal.mark() == 2


async def test_the_call_of_a_cancelled_caller_still_lands():
    async with talking_to(in_turn("Hi."), delay=0.1) as (model, endpoint):
        caller = asyncio.create_task(say(model))
        await until(lambda: endpoint.requests)
        caller.cancel()
        await model.client.close()
        assert model.client.journal.mark() == 1


@pytest.mark.parametrize(("reported", "notices"), [(2048, [TRUNCATING]), (8000, [])])
async def test_a_server_that_truncates_is_named(reported, notices, caplog):
    answer = {"content": "Hi.", "usage": {"prompt_tokens": reported, "completion_tokens": 1}}
    async with talking_to(in_turn(answer)) as (model, _):
        await model.chat("agent", [Message(role="user", content="word " * 8000)])
        assert next(model.client.journal.calls()).notices == notices
    assert ("truncating" in caplog.text) == bool(notices)


async def test_together_raises_the_error_behind_a_stop_once_all_have_ended():
    ended = []

    async def end(seconds, failure=None):
        await asyncio.sleep(seconds)
        ended.append(seconds)
        if failure:
            raise failure

    with pytest.raises(KeyError):
        await together([end(0, Stop("stopped")), end(0.01, KeyError()), end(0.02)])
    assert len(ended) == 3
