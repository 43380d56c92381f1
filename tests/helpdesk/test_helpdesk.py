import asyncio
import json
import re

import pytest

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds.helpdesk import task_file, truth
from selfsuite_dagster.worlds.helpdesk.simulated import simulated_reply, traps
from selfsuite_dagster.worlds.helpdesk.world import Helpdesk, Options, load
from tests.support.agents import attempter, recording
from tests.support.models import scripted_model

pytestmark = pytest.mark.anyio

WORLD = Helpdesk()
TRUTH = truth.load(WORLD)


async def reward_of(task, actions):
    async with WORLD.open(task) as session:
        for action in actions:
            assert not (await session.call(action.name, action.arguments)).error
        attempt = Attempt(
            task=task.id, request="", messages=(), ending="agent_stop", end_state=await session.end_state()
        )
    return await TRUTH.reward(attempt, None)


async def play_all(script, tasks):
    maker = attempter(WORLD, scripted_model(script))
    return await asyncio.gather(*(maker.attempt(task, 0, "") for task in tasks))


def test_there_are_400_distinct_tasks():
    assert len({task.setup for task in WORLD.tasks()}) == len({case.scenario for case in WORLD.cases.values()}) == 400


async def test_only_the_gold_actions_pass_in_any_order():
    for task in WORLD.tasks():
        gold = TRUTH.expected[task.id].actions
        assert await reward_of(task, gold) == await reward_of(task, gold[::-1]) == 1
        assert await reward_of(task, ()) == await reward_of(task, gold[1:]) == (not gold)
        if paid := [action for action in gold if "amount" in action.arguments]:
            short = paid[0].model_copy(
                update={"arguments": paid[0].arguments | {"amount": paid[0].arguments["amount"] - 0.01}}
            )
            assert await reward_of(task, [*gold, paid[0]]) == 0
            assert await reward_of(task, [short if action is paid[0] else action for action in gold]) == 0
    assert sum(not expected.actions for expected in TRUTH.expected.values()) == 127


async def test_a_solver_that_sees_only_the_conversation_solves_every_task(monkeypatch):
    monkeypatch.setattr(traps, "slips", lambda seed, guidance: set())
    script = recording(simulated_reply)
    made = await play_all(script, WORLD.tasks())
    assert [await TRUTH.reward(attempt, None) for attempt in made] == [1] * 400
    assert {(attempt.ending, attempt.read_back.status) for attempt in made} == {("customer_stop", "observed")}
    shown = "\n".join({m["content"] or "" for request in script.requests for m in request["messages"]})
    public = "\n".join(attempt.transcript() + attempt.read_back.text for attempt in made[:40])
    for task in WORLD.tasks()[:40]:
        assert not any(text in shown for text in [task.id, *TRUTH.hidden_texts(task.id)])
        assert all(text in shown and text not in public for text in TRUTH.setup_texts(task.id))


@pytest.mark.parametrize("trap", traps.TRAPS, ids=lambda trap: trap.words)
async def test_every_trap_costs_a_task(monkeypatch, trap):
    monkeypatch.setattr(traps, "slips", lambda seed, guidance: {trap})
    maker = attempter(WORLD, scripted_model(simulated_reply))
    for task in WORLD.tasks():
        if not await TRUTH.reward(await maker.attempt(task, 0, ""), None):
            return
    pytest.fail("overlooking this rule loses no task")


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("find_customer", {"email": "nobody@example.com"}, "No account"),
        ("get_order", {"order_id": "L1"}, "no order L1"),
        ("get_order", {"order": "L1"}, "order_id: Field required"),
        ("give_late_credit", {"amount": -1}, "amount"),
        ("give_late_credit", {"amount": "nan"}, "amount"),
        ("refund_item", {"item_id": "I1", "amount": 1, "to": "card"}, "no item I1"),
        ("change_address", {"address_id": "A1"}, "no saved address"),
    ],
)
async def test_a_bad_call_is_an_error_and_changes_nothing(name, arguments, message):
    task = WORLD.tasks()[0]
    order = {} if name in ("find_customer", "get_order") else {"order_id": WORLD.cases[task.id].orders[0].order_id}
    async with WORLD.open(task) as session:
        before = await session.end_state()
        result = await session.call(name, order | arguments)
        assert result.error
        assert message in result.content
        assert await session.end_state() == before


@pytest.fixture
def edited(tmp_path):
    """The world and truth of three written tasks, after changes to the second."""

    def make(**changes):
        path = tmp_path / "tasks.jsonl"
        truth.write_tasks(path, 3)
        lines = list(map(json.loads, path.read_text().splitlines()))
        lines[1] |= changes
        path.write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)), encoding="utf-8")
        world = load(Options(tasks=path.name), WorldSettings(kind="helpdesk"), tmp_path)
        return world, truth.load(world)

    return make


def differences(world, its_truth):
    assert world.fingerprint == WORLD.fingerprint
    setups = [task.id for task in world.tasks() if task not in WORLD.tasks()[:3]]
    return setups, [id for id in world.cases if its_truth.fingerprint(id) != TRUTH.fingerprint(id)]


def test_a_scenario_and_a_truth_are_hashed_apart(edited):
    assert differences(*edited()) == ([], [])
    assert differences(*edited(scenario="You are someone else.")) == (["desk-001"], [])
    assert differences(*edited(truth={"actions": []})) == ([], ["desk-001"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"id": "desk-000"}, "used twice"),
        ({"scenaro": ""}, "scenaro"),
        ({"scenario": " "}, "scenario"),
        ({"accounts": []}, "no account"),
        ({"truth": {"actions": [{"name": "cancel_order", "arguments": {"order_id": "L1"}}]}}, "no order L1"),
        ({"truth": None}, "truth"),
    ],
)
def test_a_bad_line_is_named(edited, changes, message):
    with pytest.raises(BadInput, match=rf"tasks.jsonl, line 3.*{re.escape(message)}"):
        edited(**changes)


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "no tasks"), (b"{", "line 1"), (b"\xff", "UTF-8"), (None, "cannot be read")]
)
def test_a_bad_file_is_refused(tmp_path, content, message):
    if content is not None:
        (tmp_path / "t").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        Helpdesk(tmp_path / "t")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "t").open("wb") as file:
        file.truncate(task_file.MAX_MEGABYTES * 1_000_000 + 1)
    with pytest.raises(BadInput, match="over the limit"):
        Helpdesk(tmp_path / "t")
