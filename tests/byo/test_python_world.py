import asyncio
import subprocess
import sys

import pytest

from selfsuite_dagster.agents.attempter import attempter_for
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.errors import BadInput, SelfsuiteError
from selfsuite_dagster.worlds.python import truth
from selfsuite_dagster.worlds.python.world import Options, load
from tests.support.endpoint import call
from tests.support.models import scripted_model
from tests.support.shop import write_files

TOOLS = '''
import sqlite3, sys, threading
from typing import Annotated, Literal
from pydantic import Field
from selfsuite_dagster import Tools

def new_till(setup):
    till = sqlite3.connect(":memory:")
    till.execute("CREATE TABLE till AS SELECT ? AS cash", [int(setup)])
    return till

def count(state) -> dict:
    """Count the cash."""
    return {"cash": state.execute("SELECT cash FROM till").fetchone()[0]}

def pay(state, amount: Annotated[int, Field(gt=0, description="Whole dollars")], json: Literal["a", "b"] = "a"):
    state.execute("UPDATE till SET cash = cash - ?", [amount])
    return "Paid."

async def greet(name: str) -> str:
    return f"Hello {name}"

def fail(how: str):
    {"hang": threading.Event().wait, "exit": sys.exit, "stop": iter(()).__next__}[how]()

tools = Tools(read=[count, greet, fail], write=[pay], state=new_till, end_state=count)

def solved(attempt, truth):
    return attempt.end_state["cash"] == int(truth["left"])
'''
TASKS = "id,instruction,scenario,setup,left\na,Pay 3.,,10,7\nb,,You want five dollars paid out.,5,987654\n"
SETTINGS = WorldSettings(kind="python")


def till(folder, tools=TOOLS, tasks=TASKS, name="tasks.csv", **options):
    write_files(folder, {"till.py": tools, name: tasks, "policy.md": "Pay what is asked."})
    keys = {"tools": "till:tools", "truth": "till:solved", "fresh_copies": True} | options
    return load(Options(policy="policy.md", tasks=name, **keys), SETTINGS, folder)


def test_types_and_docstrings_become_the_tools_schema(tmp_path):
    tools = {tool.name: tool for tool in till(tmp_path).materials().tools}
    assert (tools["count"].description, tools["count"].writes, tools["pay"].writes) == ("Count the cash.", False, True)
    assert tools["pay"].parameters["required"] == ["amount"]
    assert tools["pay"].parameters["properties"] == {
        "amount": {"type": "integer", "exclusiveMinimum": 0, "description": "Whole dollars"},
        "json": {"type": "string", "enum": ["a", "b"], "default": "a"},
    }


@pytest.mark.anyio
async def test_each_attempt_starts_afresh_and_is_read_back_and_scored(tmp_path):
    world = till(tmp_path)
    turns = [call("count"), call("pay", amount=3), "Done."]
    model = scripted_model(lambda request: turns[sum(m["role"] == "tool" for m in request["messages"])])
    for number in (0, 1):
        attempt = await attempter_for(world, SETTINGS, model, tmp_path).attempt(world.tasks()[0], number, "")
        assert attempt.end_state == {"cash": 7}
        assert '{"cash":7}' in attempt.read_back.text
        assert await truth.load(world).reward(attempt, model) == 1


@pytest.mark.anyio
async def test_a_scenario_reaches_only_the_customer_and_truth_reaches_nobody(tmp_path):
    world, requests = till(tmp_path), []

    def script(request):
        requests.append(request)
        return "Anything else?" if request.get("tools") else "Hello" if len(requests) == 1 else "###STOP###"

    attempt = await attempter_for(world, SETTINGS, scripted_model(script), tmp_path).attempt(world.tasks()[1], 0, "")
    assert attempt.ending == "customer_stop"
    assert ["five dollars" in str(request["messages"]) for request in requests] == [True, False, True]
    assert "987654" not in f"{requests} {world.tasks()} {world.materials()} {world.written}"


@pytest.mark.anyio
async def test_bad_calls_are_tool_errors_and_a_hang_blocks_nothing(tmp_path):
    world = till(tmp_path)
    async with world.open(world.tasks()[0]) as session:
        for arguments in ({"amount": -1}, {"amount": 1, "state": 2}, {}):
            result = await session.call("pay", arguments)
            assert result.error and not result.unknown and "arg_" not in result.content
        assert (await session.call("count", {})).content == '{"cash":10}'
        assert all([(await session.call("fail", {"how": how})).error for how in ("exit", "stop", "other")])
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(session.call("fail", {"how": "hang"}), 0.05)
        assert (await session.call("greet", {"name": "Ana"})).content == "Hello Ana"


def test_a_hanging_tool_does_not_keep_the_process_alive():
    code = """
import asyncio, threading
from selfsuite_dagster.worlds.own.worker import Worker
asyncio.run(asyncio.wait_for(Worker().run(threading.Event().wait), 0.01))
"""
    assert b"TimeoutError" in subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60).stderr


@pytest.mark.anyio
async def test_failures_of_the_world_or_the_check_are_never_scores(tmp_path):
    world = till(tmp_path, TOOLS.replace("return attempt.", "attempt."), TASKS.replace(",10,", ",ten,"))
    with pytest.raises(SelfsuiteError, match=r"`state` function failed with ValueError.*till.py, line 9"):
        await world.open(world.tasks()[0]).__aenter__()
    for end_state, message in ((None, "failed on the task 'a' with TypeError"), ({"cash": 7}, "gave None")):
        attempt = Attempt(task="a", request="", messages=(), ending="agent_stop", end_state=end_state)
        with pytest.raises(BadInput, match=message):
            await truth.load(world).reward(attempt, None)


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("Paid.", "Sent.", {"world", "truth"}),
        ("== int(truth", ">= int(truth", {"truth"}),
        (",10,7", ",10,6", {"truth"}),
        ("five dollars", "six dollars", {"b"}),
        (",10,7", ",11,7", {"a"}),
    ],
)
def test_an_edit_stales_only_what_it_touches(tmp_path, old, new, stale):
    def parts(world):
        return {"world": world.fingerprint, "truth": truth.load(world).fingerprint("a")} | {
            task.id: task for task in world.tasks()
        }

    before = parts(till(tmp_path))
    after = parts(till(tmp_path, TOOLS.replace(old, new), TASKS.replace(old, new)))
    assert {name for name in before if before[name] != after[name]} == stale


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tools": TOOLS.replace("name: str", "name")}, "the tool 'greet': 'name' needs a type"),
        ({"tools": TOOLS.replace("name: str", "name: threading.Event")}, "the tool 'greet'"),
        ({"tools": TOOLS.replace("[pay]", "[pay, count]")}, "two tools are named 'count'"),
        ({"tools": TOOLS.replace("state=new_till,", "")}, "fresh_copies: .* `state=`"),
        ({"tools": TOOLS.replace("new_till(setup)", "new_till()")}, "the task 'a' has a `setup`"),
        ({"tools": "tools = []"}, "must be a selfsuite_dagster.Tools"),
        ({"tools": TOOLS.replace("(attempt, truth)", "(attempt)")}, "a function of two arguments"),
        ({"tasks": TASKS + "a,Again.,,1,1\n"}, "line 4: the id 'a' is already used at .* line 2"),
        ({"tasks": TASKS.replace("instruction", "prompt")}, "line 2: give either an `instruction` or"),
        ({"tasks": TASKS.replace("setup", "set-up")}, "Did you mean 'setup'"),
        ({"tasks": "id,instruction\n"}, "holds no tasks"),
        ({"tasks": '{"instruction": "Pay."}', "name": "tasks.jsonl"}, "line 1: id: this key is required"),
    ],
)
def test_a_wrong_world_is_refused_when_it_loads(tmp_path, changes, message):
    with pytest.raises(BadInput, match=message):
        truth.load(till(tmp_path, **changes))


@pytest.mark.anyio
async def test_one_state_for_all_attempts_is_no_fresh_copy(tmp_path):
    world = till(tmp_path, TOOLS.replace("state=new_till", "state=lambda setup, shared={}: shared"))
    async with world.open(world.tasks()[0]):
        pass
    with pytest.raises(BadInput, match="gave two attempts the same dict"):
        await world.open(world.tasks()[0]).__aenter__()


@pytest.mark.anyio
async def test_a_check_that_gives_nan_is_no_score(tmp_path):
    world = till(tmp_path, TOOLS.replace("return attempt.", "return float('nan') or attempt."))
    with pytest.raises(BadInput, match="gave nan"):
        await truth.load(world).reward(Attempt(task="a", request="", messages=(), ending="agent_stop"), None)


@pytest.mark.parametrize(("old", "new"), [("[pay]", "pay"), ("=new_till", "={}"), ("end_state=count", "end_state=3")])
def test_tools_given_in_the_wrong_shape_are_refused_when_they_load(tmp_path, old, new):
    with pytest.raises(BadInput, match=r"=` must be a (list|function, which)"):
        till(tmp_path, TOOLS.replace(old, new))


def test_tools_that_only_read_need_not_declare_fresh_copies(tmp_path):
    assert till(tmp_path, TOOLS.replace("write=[pay], ", ""), fresh_copies=False).fresh_copies
    assert not till(tmp_path, fresh_copies=False).fresh_copies
