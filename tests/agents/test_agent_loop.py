import asyncio
from itertools import count

import pytest

from selfsuite_dagster.llm.errors import CutOff
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt, Message
from selfsuite_dagster.records.errors import SelfsuiteError, Stop
from selfsuite_dagster.worlds.protocol import ReplayWorld
from tests.support.agents import SCENARIO, TASK, Bank, at_once, attempter, is_customer, recording, turns
from tests.support.endpoint import OVERFLOW, ScriptedEndpoint, call, cut
from tests.support.models import scripted_model, served_model

pytestmark = pytest.mark.anyio


async def play(script, world=None, guidance="", **settings):
    return await attempter(world or Bank(), scripted_model(script), **settings).attempt(TASK, 0, guidance)


async def play_over_http(script, world=None):
    with ScriptedEndpoint(script) as endpoint:
        async with served_model(endpoint.base_url) as model:
            return await attempter(world or Bank(), model).attempt(TASK, 0, ""), endpoint.requests


def with_arguments(text):
    message = call("refund")
    message["tool_calls"][0]["function"]["arguments"] = text
    return message


async def test_an_instruction_ends_with_the_first_plain_reply():
    attempt = await play(turns([call("look", order=7), call("refund", order=7), "Refunded."]))
    assert (attempt.ending, attempt.request, attempt.irreversible) == ("agent_stop", TASK.instruction, False)
    assert [write.name for write in attempt.writes] == ["refund"]
    assert attempt.read_back.status == "observed"
    assert "1 refunds" in attempt.read_back.text


async def test_guidance_follows_the_stable_text_and_stays_out_of_the_attempt():
    script = recording(turns(["Done."]))
    await play(script)
    guided = await play(script, guidance="Count twice.")
    plain_system, guided_system = (request["messages"][0]["content"] for request in script.requests)
    assert guided_system.startswith(plain_system)
    assert "Count twice." in guided_system
    assert "{{ 7 * 7 }}" in plain_system
    assert "Count twice." not in guided.model_dump_json()
    assert TASK.id not in str(script.requests)


async def test_bad_calls_become_tool_errors_and_several_run_in_order():
    calls = [
        with_arguments('{"order": '),
        call("refund", n=1),
        call("nope"),
        with_arguments("[1]"),
        call("refund", n=2),
    ]
    world = Bank()
    attempt, requests = await play_over_http(turns([at_once(*calls), "Done."]), world)
    assert world.refunds == [{"n": 1}, {"n": 2}]
    assert [message.error for message in attempt.messages if message.role == "tool"] == [True, False, True, True, False]
    _, _, asked, *results = requests[-1]["messages"]
    ids = [each["id"] for each in asked["tool_calls"]]
    assert [result["tool_call_id"] for result in results] == ids
    assert len(set(ids)) == 5


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        (OVERFLOW, "context_overflow"),
        (cut("I will ref"), "length_limit"),
        ("", "empty_reply"),
        (call("nope"), "error_limit"),
    ],
)
async def test_what_the_agent_causes_ends_the_attempt_with_its_reason(reply, ending):
    attempt, _ = await play_over_http(turns([call("look", order=7), reply]))
    assert (attempt.ending, attempt.finished) == (ending, False)
    assert "I will ref" not in attempt.transcript()


@pytest.mark.parametrize(("reply", "error"), [(OVERFLOW, SelfsuiteError), (cut("I wa"), CutOff)])
async def test_what_the_customers_model_causes_is_no_attempt(reply, error):
    with pytest.raises(error, match="customer"):
        await play_over_http(turns(["Yes?"], ["Hello.", reply]), Bank(conversation=True))


async def test_a_tool_that_hangs_or_raises_is_a_tool_error():
    attempt = await play(turns([call("hang"), call("explode"), "Sorry."]), tool_timeout_seconds=0.02)
    hung, raised = (message for message in attempt.messages if message.error)
    assert "no answer in 0.02 seconds" in hung.content
    assert "boom" in raised.content
    assert attempt.finished


async def test_a_worlds_outage_is_not_put_on_the_agent():
    with pytest.raises(Stop):
        await play(turns([call("outage"), "Sorry."]))


async def test_a_tool_can_end_the_attempt():
    world = Bank()
    attempt = await play(turns([at_once(call("finish"), call("refund"))]), world)
    assert (attempt.ending, world.refunds, attempt.writes) == ("agent_stop", [], ())


@pytest.mark.parametrize("fault", ["hang", "explode"])
async def test_a_read_back_that_fails_is_no_state(fault):
    world = Bank()
    world.read_back = lambda messages: world.call(fault, {})
    attempt = await play(turns(["Done."]), world, tool_timeout_seconds=0.02)
    assert (attempt.read_back.status, attempt.finished) == ("no_state", True)


@pytest.mark.parametrize("token", ["###STOP###", "###TRANSFER###", "###OUT-OF-SCOPE###"])
async def test_each_party_sees_only_its_own_tools(token):
    script = recording(turns([call("look", order=7), "Reboot it."], ["Help.", call("reboot"), f"Thanks. {token}"]))
    attempt = await play(script, Bank(conversation=True))
    assert (attempt.ending, attempt.request) == ("customer_stop", "[turn 1] Help.\n[turn 2] Thanks.")
    assert [(m.role, bool(m.tool_calls)) for m in attempt.messages if m.private] == [("user", True), ("tool", False)]
    assert "restarted" not in attempt.transcript()
    assert "restarted" in str(script.requests[-1])
    assert not any("refunds" in str(request) for request in script.requests if is_customer(request))


async def test_the_agent_never_sees_the_customers_tool_results():
    script = recording(turns(["Reboot it.", "Good."], ["Help.", call("reboot"), "Done.", "###STOP###"]))
    await play(script, Bank(conversation=True))
    last = [request for request in script.requests if not is_customer(request)][-1]
    assert [message["content"] for message in last["messages"][2:]] == ["Help.", "Reboot it.", "Done."]


@pytest.mark.parametrize(
    ("max_steps", "ending", "length"),
    [(6, "customer_stop", 7), (5, "step_limit", 7), (4, "step_limit", 6), (3, "step_limit", 5), (2, "step_limit", 5)],
)
async def test_steps_are_counted_as_in_tau2(max_steps, ending, length):
    """Opening, calls, one batch of results, reply, stop. Calls are answered before a limit applies."""
    script = turns([at_once(call("look", order=1), call("look", order=2)), "There."], ["Help.", "###STOP###"])
    attempt = await play(script, Bank(conversation=True), max_steps=max_steps)
    assert (attempt.ending, len(attempt.messages)) == (ending, length)


async def test_the_scenario_is_the_task_only_when_asked_for():
    script = recording(turns(["Yes?"], ["Help.", "###STOP###"]))
    maker = attempter(Bank(conversation=True), scripted_model(script), task_view="scenario")
    assert await maker.opening(TASK) == (await maker.attempt(TASK, 0, "")).request == SCENARIO
    assert not any(SCENARIO in str(request) for request in script.requests if not is_customer(request))


def never_the_same():
    numbers = count()
    return lambda request: f"Reply {next(numbers)}." + " ###STOP###" * (len(request["messages"]) > 3)


async def test_attempts_share_an_opening_within_a_repeat_only():
    model, world = scripted_model(never_the_same()), Bank(conversation=True)
    maker = attempter(world, model.at(repeat=0))
    first, second = await maker.attempt(TASK, 0, ""), await maker.attempt(TASK, 1, "")
    assert first.messages[1].content == second.messages[1].content == await maker.opening(TASK)
    assert first.messages[2] != second.messages[2]
    assert await attempter(world, model.at(repeat=1)).opening(TASK) != await maker.opening(TASK)


async def test_arms_share_an_attempt_and_each_is_charged_for_it():
    model, world = scripted_model(never_the_same()), Bank()
    arms = [Model(model.client, model.settings) for _ in range(3)]
    made = await asyncio.gather(*(attempter(world, arm).attempt(TASK, 0, "") for arm in arms))
    assert made[0] == made[1] == made[2]
    assert world.sessions == 1
    assert [len(arm.calls) for arm in arms] == [1, 1, 1]


async def test_whatever_an_attempt_depends_on_makes_a_new_one():
    model, world = scripted_model(never_the_same()), Bank()
    await attempter(world, model).attempt(TASK, 0, "")
    await attempter(world, model).attempt(TASK, 0, "Guided.")
    await attempter(world, model).attempt(TASK.model_copy(update={"setup": "edited"}), 0, "")
    await attempter(world, model, max_steps=9).attempt(TASK, 0, "")
    other = {"agent": model.settings["agent"].model_copy(update={"temperature": 1.0})}
    await attempter(world, Model(model.client, other)).attempt(TASK, 0, "")
    world.fingerprint = "edited"
    await attempter(world, model).attempt(TASK, 0, "")
    assert world.sessions == 6


async def test_reasoning_goes_back_to_the_model_but_is_not_stored(monkeypatch):
    real_chat, sent = Model.chat, []

    async def chat(self, role, messages, tools=()):
        sent.append(messages)
        return (await real_chat(self, role, messages, tools)).model_copy(update={"reasoning": ("thought",)})

    monkeypatch.setattr(Model, "chat", chat)
    attempt = await play(turns([call("look", order=7), "Done."]))
    assert sent[-1][2].reasoning == ("thought",)
    assert "thought" not in attempt.model_dump_json()


async def test_recorded_trials_serve_as_attempts():
    trials = [
        Attempt(task="t", request="all", messages=(Message(role="user", content=text),), ending="agent_stop")
        for text in ("first", "second")
    ]

    class Logs(ReplayWorld):
        fingerprint = tasks = materials = None

        def trials(self, task):
            return trials

    maker, task = attempter(Logs(), scripted_model(None)), TASK.model_copy(update={"instruction": ""})
    assert await maker.opening(task) == "first"
    assert [await maker.attempt(task, number, "ignored") for number in (0, 1)] == trials
    assert [maker.can_retry(task, trials[:made]) for made in (1, 2)] == [True, False]
