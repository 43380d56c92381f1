import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfsuite_dagster.records.attempt import Message, ReadBack, ToolCall
from selfsuite_dagster.records.verdict import Verdict
from selfsuite_dagster.suite.effects import same_effect
from selfsuite_dagster.suite.pairwise import keep_preferred
from selfsuite_dagster.suite.selection import keep_best
from tests.support.method import MATERIALS, Script, attempt
from tests.support.method_script import tagged

HUNDREDTHS = st.integers(0, 100)


def failed(*scores):
    return [Verdict(outcome="fail", score=score) for score in scores]


@given(st.lists(st.tuples(st.sampled_from(["fail"] * 4 + ["pass", "unknown"]), HUNDREDTHS), min_size=1), HUNDREDTHS)
def test_keep_best_is_the_rule_in_whole_numbers(attempts, margin):
    best = 0
    for number, (outcome, score) in enumerate(attempts):
        if outcome == "pass":
            best = number
            break
        if outcome == "fail" and score > attempts[best][1] + margin:
            best = number
    verdicts = [Verdict(outcome=outcome, score=score / 100) for outcome, score in attempts]
    assert keep_best(verdicts, margin / 100).kept == best


def test_a_lead_of_exactly_the_margin_is_never_enough():
    assert keep_best(failed(0.5, 0.8), 0.30).kept == 0
    for first in range(70):
        assert keep_best(failed(first / 100, (first + 30) / 100), 0.30).kept == 0
        assert keep_best(failed(first / 100, (first + 31) / 100), 0.30).kept == 1


def prefers_order(order):
    def reply(text):
        side = next((side for side in "AB" if f'{side} only | refund({{"id":{order}}})' in text), "neither")
        return {"reason": "It is the order that was meant.", "better": side}

    return reply


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("preference", "kept"),
    [(prefers_order(2), 1), (prefers_order(1), 0), *(({"reason": "", "better": b}, 0) for b in ("A", "B", "neither"))],
)
async def test_the_later_attempt_must_be_preferred_in_both_orders(preference, kept):
    script = Script(Preference=preference)
    choice = await keep_preferred([attempt(1), attempt(2, request="Order 2!")], failed(1, 0), MATERIALS, script.model)
    assert choice.kept == kept
    assert {tagged(prompt, "task_in_a") for prompt in script.prompts()} == {"Please refund my order.", "Order 2!"}
    assert "A only | order 1: refunded\nB only | order 2: refunded" in "".join(script.prompts())


@pytest.mark.anyio
@pytest.mark.parametrize(("order", "outcome", "kept"), [(1, "fail", 0), (2, "pass", 1), (2, "unknown", 0)])
async def test_nothing_is_asked_unless_both_failed_with_different_effects(order, outcome, kept):
    script, verdicts = Script(), [*failed(0), Verdict(outcome=outcome, score=1)]
    choice = await keep_preferred([attempt(1), attempt(order, request="Again.")], verdicts, MATERIALS, script.model)
    assert (choice.kept, script.requests) == (kept, [])


@pytest.mark.anyio
async def test_each_new_effect_meets_the_holder_once():
    script = Script(Preference=prefers_order(2))
    choice = await keep_preferred([attempt(n) for n in (1, 2, 1, 3)], failed(0, 0, 0, 0), MATERIALS, script.model)
    assert (choice.kept, len(script.requests)) == (1, 4)


@pytest.mark.anyio
async def test_each_record_is_shown_under_its_own_heading():
    states = ["order:\n cancelled\n\nuser:\n gold\n\nshop:\n open", "order:\n pending\n\nshop:\n open"]
    script, attempts = Script(), [attempt(n, read_back=ReadBack(status="observed", text=states[n])) for n in (0, 1)]
    await keep_preferred(attempts, failed(0, 0), MATERIALS, script.model)
    ending = "A only |  gold\nB only | order:\nB only |  pending\nboth | shop:\nboth |  open"
    assert any(tagged(prompt, "state").endswith(ending) for prompt in script.prompts())


def test_what_counts_as_the_same_effect():
    def writing(*arguments, **changes):
        return attempt(writes=tuple(ToolCall(id="c", name="set", arguments=text) for text in arguments), **changes)

    assert same_effect(writing('{"a": 1, "b": 2}'), writing('{"b":2,"a":1}', request="Other words."))
    assert same_effect(writing("1", "{broken"), writing("{broken", "1"))
    assert not same_effect(writing("1", "2"), writing("2", "1", read_back=ReadBack(status="observed", text="other")))
    assert not same_effect(writing("1", "2", read_back=ReadBack()), writing("2", "1", read_back=ReadBack()))
    assert not same_effect(writing("1"), writing("1", "1"))
    assert not same_effect(writing("1"), writing("1", ending="step_limit"))
    on_the_phone = (Message(role="tool", content="restarted", private=True),)
    assert not same_effect(writing(messages=on_the_phone), writing(request="Still no signal."))
