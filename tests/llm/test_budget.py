"""Prices, and a budget that holds."""

import pytest

from selfsuite_dagster.experiment.model import ModelSettings
from selfsuite_dagster.llm.call import Request, Usage
from selfsuite_dagster.llm.prices import unanswered_usd, usd
from selfsuite_dagster.records.errors import BadInput, Stop
from tests.support.asking import HELLO, in_turn, say, talking_to
from tests.support.endpoint import DROP, HANG, Http, ScriptedEndpoint, error
from tests.support.spending import A_DOLLAR, CONCURRENCY, spend

pytestmark = pytest.mark.anyio


async def test_the_budget_is_passed_by_no_more_than_the_calls_in_flight_and_holds_on_resume(tmp_path):
    with ScriptedEndpoint(in_turn(A_DOLLAR)) as endpoint:
        results = await spend(endpoint.base_url, tmp_path, 10, range(50))
        paid = len(endpoint.requests)
        assert 10 <= paid < 10 + CONCURRENCY
        assert results.count("Hi.") == paid
        assert "budget of $10" in str(results[-1])

        assert isinstance((await spend(endpoint.base_url, tmp_path, 10, range(50)))[-1], Stop)
        assert await spend(endpoint.base_url, tmp_path, 10, range(5)) == ["Hi."] * 5
        assert len(endpoint.requests) == paid

        assert await spend(endpoint.base_url, tmp_path, 100, range(50)) == ["Hi."] * 50
        assert len(endpoint.requests) == 50


@pytest.mark.parametrize("fault", [HANG, DROP, Http(504), Http(524), {"content": "Half", "finish_reason": "abort"}])
async def test_a_try_that_may_have_been_billed_counts_against_the_budget(fault):
    settings = {"timeout_seconds": 0.5, "max_tokens": 1, "price": {"input": 1e6, "output": 2e6}}
    async with talking_to(in_turn(fault), delay=0.02, budget_usd=5, **settings) as (model, endpoint):
        with pytest.raises(Stop, match=r"budget of \$5"):
            await say(model)
        journal = model.client.journal
        assert (len(endpoint.requests), await journal.spent(), journal.mark()) == (2, 2 * (1 + 2), 0)


@pytest.mark.parametrize("fault", [error(429, "Slow down."), error(500, "Oops."), error(503, "Overloaded.")])
async def test_a_try_that_was_turned_away_costs_nothing(fault):
    async with talking_to(in_turn(fault, A_DOLLAR), budget_usd=5) as (model, _):
        await say(model)
        assert await model.client.journal.spent() == 1


@pytest.mark.parametrize(("max_tokens", "tokens"), [(None, 30_000), (10**6, 30_000), (500, 500)])
def test_an_unanswered_try_is_taken_to_have_written_all_the_while(max_tokens, tokens):
    settings = ModelSettings(name="slow", max_tokens=max_tokens, price={"input": 0, "output": 1e6})
    assert unanswered_usd(Request("agent", settings, {}, HELLO), seconds=300) == tokens


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": 0}, {"prompt_tokens": 5}])
async def test_without_usage_the_cost_is_unknown_and_a_budget_stops(usage):
    async with talking_to(in_turn({"content": "Hi.", "usage": usage}), budget_usd=5) as (model, _):
        await say(model)
        assert [(call.output_tokens, call.usd) for call in model.client.journal.calls()] == [(None, None)]
        with pytest.raises(Stop, match="reports no usage"):
            await say(model, 1)


async def test_a_budget_with_no_price_spends_nothing():
    async with talking_to(in_turn("Hi."), budget_usd=5, price=None) as (model, endpoint):
        with pytest.raises(BadInput, match="no price"):
            await say(model)
    assert not endpoint.requests


async def test_cached_and_reasoning_tokens_are_kept_apart():
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": 800},
        "completion_tokens_details": {"reasoning_tokens": 70},
    }
    price = {"input": 10, "cached_input": 1, "output": 100}
    async with talking_to(in_turn({"content": "Hi.", "usage": usage}), price=price) as (model, _):
        await say(model)
        (call,) = model.client.journal.calls()
    assert call.usage == (1000, 800, 100, 70)
    assert call.usd == pytest.approx((200 * 10 + 800 * 1 + 100 * 100) / 1e6)


def test_list_prices_come_from_the_library_unless_the_file_gives_one():
    usage = Usage(input_tokens=2000, cached_tokens=1000, output_tokens=1000)
    listed = ModelSettings(name="gpt-4o-2024-08-06", base_url="http://127.0.0.1:1/v1")
    assert usd(listed, usage) == pytest.approx((2.5 + 1.25 + 10) / 1000)
    assert usd(listed.overridden(ModelSettings(price={"input": 1, "output": 1})), usage) == pytest.approx(0.003)
    assert usd(listed.overridden(ModelSettings(name="homemade")), usage) is None
