"""A world without fresh copies. Every test counts the refunds that really happened."""

import asyncio
import subprocess
import sys
from itertools import count

import pytest

from selfsuite_dagster.assets.preflight import check_design
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.llm.journal import Journal
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.errors import BadInput, Waiting
from tests.support.agents import TASK, Bank, at_once, attempter, turns
from tests.support.endpoint import call
from tests.support.experiments import write_experiment
from tests.support.models import scripted_model

pytestmark = pytest.mark.anyio


def erratic():
    """Looks, refunds twice with amounts that it never repeats, and stops if it sees a refund beforehand."""
    amounts = count()

    def script(request):
        results = [message["content"] for message in request["messages"] if message["role"] == "tool"]
        if not results:
            return call("look", order=7)
        if results == ["0 refunds"]:
            return at_once(call("refund", amount=next(amounts)), call("refund", amount=next(amounts)))
        return "Done."

    return script


def real_bank():
    return Bank(fresh_copies=False)


def arm(model, **sample):
    return Model(model.client, model.settings, {"world": "bank"} | sample)


class Killed(BaseException):
    pass


def kill_at_step(monkeypatch, world, step):
    """Die just before or just after one of the journal's claims, the model's replies or the world's calls."""
    steps = count()

    def mortal(function):
        async def wrapped(*arguments):
            if next(steps) == step:
                raise Killed
            result = await function(*arguments)
            if next(steps) == step:
                raise Killed
            return result

        return wrapped

    for owner, name in ((Journal, "claim"), (Model, "chat"), (world, "call")):
        monkeypatch.setattr(owner, name, mortal(getattr(owner, name)))


async def killed(monkeypatch, world, model, step):
    with monkeypatch.context() as patch:
        kill_at_step(patch, world, step)
        try:
            await attempter(world, arm(model)).attempt(TASK, 0, "Mine.")
        except Killed:
            return True
    return False


async def test_concurrent_arms_repeats_and_retries_inherit_the_first_writer():
    world, model = real_bank(), scripted_model(erratic())
    arms = [arm(model, repeat=repeat) for repeat in range(6)]
    made = await asyncio.gather(
        *(attempter(world, a).attempt(TASK, n % 2, f"Guidance {n}") for n, a in enumerate(arms))
    )
    assert len(world.refunds) == 2
    assert all(attempt == made[0] and attempt.irreversible for attempt in made)
    assert all(each.calls == arms[0].calls != set() for each in arms)
    assert not attempter(world, model).can_retry(TASK, made[:1])


async def test_an_attempt_that_wrote_nothing_can_be_retried():
    world = real_bank()
    model = scripted_model(lambda r: turns([call("refund"), "Done."] if "Refund it!" in str(r) else ["No."])(r))
    maker = attempter(world, model)
    first = await maker.attempt(TASK, 0, "")
    assert maker.can_retry(TASK, [first])
    assert (await maker.attempt(TASK, 1, "Refund it!")).irreversible
    assert len(world.refunds) == 1


async def test_no_edit_frees_a_task_but_a_new_id_is_a_new_task():
    world, model = real_bank(), scripted_model(turns([call("refund"), "Done."]))
    owner = await attempter(world, arm(model)).attempt(TASK, 0, "")
    world.fingerprint = "edited"
    reworded = TASK.model_copy(update={"instruction": "Please refund order 7."})
    for task, sample in ((TASK, {"seed": 9}), (reworded, {}), (TASK, {"world": "renamed"})):
        assert await attempter(world, arm(model, **sample), max_steps=9).attempt(task, 0, "") == owner
    assert len(world.refunds) == 1
    await attempter(world, arm(model)).attempt(TASK.model_copy(update={"id": "other"}), 0, "")
    await attempter(world, arm(model, world="other")).attempt(
        TASK.model_copy(update={"instruction": "Order 8."}), 0, ""
    )
    assert len(world.refunds) == 3


async def test_a_write_that_timed_out_is_not_run_again():
    world = real_bank()
    model = scripted_model(turns([call("slow_refund", amount=1), call("slow_refund", amount=1.5), "Unsure."]))
    attempt = await attempter(world, model, tool_timeout_seconds=0.02).attempt(TASK, 0, "")
    assert len(world.refunds) == 1
    assert attempt.irreversible
    assert "outcome is unknown" in attempt.transcript()


@pytest.mark.parametrize("resumer", ["the owner", "another arm", "an edited experiment"])
async def test_a_kill_between_any_two_steps_repeats_nothing(monkeypatch, resumer):
    outcomes, waited = set(), False
    for step in count():
        world, model = real_bank(), scripted_model(erratic())
        if not await killed(monkeypatch, world, model, step):
            break
        before = list(world.refunds)
        world.fingerprint = "edited" if resumer == "an edited experiment" else "bank"
        repeat, guidance = ({}, "Mine.") if resumer == "the owner" else ({"repeat": 1}, "Theirs.")
        try:
            attempt = await attempter(world, arm(model, **repeat)).attempt(TASK, 0, guidance)
        except Waiting:
            assert (resumer, world.refunds) == ("an edited experiment", before)
            waited, world.fingerprint = True, "bank"
            attempt = await attempter(world, arm(model, **repeat)).attempt(TASK, 0, guidance)
        unknown = "outcome is unknown" in attempt.transcript()
        outcomes.add((attempt.ending, unknown))
        assert attempt.irreversible
        assert len(world.refunds) == len({refund["amount"] for refund in world.refunds}) <= 2
        assert len(world.refunds) - len(attempt.writes) in ((0, 1) if unknown else (0,))
        assert unknown or len(world.refunds) == 2
    assert outcomes == {("agent_stop", False), ("agent_stop", True)}
    assert waited == (resumer == "an edited experiment")


async def test_an_agent_that_takes_another_path_on_resume_writes_nothing_and_is_not_scored(tmp_path):
    (tmp_path / "fickle.py").write_text(
        "amounts = iter([1, 2])\n"
        "def agent(task, tools, guidance):\n"
        "    tools = {tool.name: tool for tool in tools}\n"
        "    tools['refund'](amount=next(amounts))\n"
        "    raise ConnectionError('my provider is down')\n"
    )
    world = real_bank()
    maker = attempter(world, scripted_model(None), tmp_path, agent="fickle:agent")
    with pytest.raises(Exception, match="my provider is down"):
        await maker.attempt(TASK, 0, "")
    with pytest.raises(Waiting, match=r"""'secret-id' was stopped .* refund\(\{"amount":1\}\).*another path"""):
        await maker.attempt(TASK, 0, "")
    assert world.refunds == [{"amount": 1}]


async def test_a_new_journal_repeats_no_write_and_confuses_no_other_task(tmp_path):
    """As after a rename of the experiment, or with `runs/` deleted."""
    world, script = real_bank(), turns([call("refund"), "Done."])

    async def attempt(task):
        return await attempter(world, arm(scripted_model(script)), tmp_path).attempt(task, 0, "")

    assert await attempt(TASK) == await attempt(TASK)
    assert len(world.refunds) == 1
    assert (await attempt(TASK.model_copy(update={"instruction": "Order 8."}))).request == "Order 8."


async def test_a_write_waits_until_its_entry_is_on_disk(monkeypatch):
    world, claim, settings = real_bank(), Journal.claim, []

    async def watched(journal, key, value):
        with journal._engine.connect() as connection:
            settings.extend(connection.exec_driver_sql("PRAGMA synchronous").one() if "ticket" in value else ())
        return await claim(journal, key, value)

    monkeypatch.setattr(Journal, "claim", watched)
    await attempter(world, scripted_model(turns([call("refund"), "Done."]))).attempt(TASK, 0, "")
    assert settings == [2]  # FULL


def test_arms_of_different_regimes_may_not_share_real_attempts(tmp_path):
    file = write_experiment(tmp_path, arms=["plain", "ace_delta_oracle"])
    project = Project.open(file)
    check_design(project)
    project.resources.worlds.world("desk").fresh_copies = False
    with pytest.raises(BadInput, match=r"worlds.desk: .* plain \(label-free\) and ace_delta_oracle \(oracle\)"):
        check_design(project)


PROCESS = """
import asyncio, os, signal, sys
from pathlib import Path
from selfsuite_dagster.experiment.model import ModelSettings
from selfsuite_dagster.llm.client import Client
from selfsuite_dagster.llm.journal import Journal
from selfsuite_dagster.llm.model import Model
from tests.support.agents import TASK, Bank, attempter, turns

folder, name = Path(sys.argv[1]), sys.argv[2]

class Ledger(list):
    def append(self, refund):
        with (folder / "ledger").open("a") as ledger:
            ledger.write(f"{refund['task']}\\n")
        if name == "doomed":
            os.kill(os.getpid(), signal.SIGKILL)

def script(request):
    arguments = '{"task": "%s", "by": "%s"}' % (request["messages"][1]["content"], name)
    refund = {"tool_calls": [{"function": {"name": "refund", "arguments": arguments}}]}
    return turns([refund, {"content": "Done."}])(request)

async def main():
    model = Model(Client(Journal(folder), local={"m": script}), {"agent": ModelSettings(name="m")})
    maker = attempter(Bank(fresh_copies=False, refunds=Ledger()), model)
    for n in range(20):
        attempt = await maker.attempt(TASK.model_copy(update={"id": str(n), "instruction": str(n)}), 0, name)
        print(attempt.model_dump_json())

asyncio.run(main())
"""


def test_processes_that_race_or_die_refund_each_task_once(tmp_path, pytestconfig):
    def start(name):
        command = [sys.executable, "-c", PROCESS, tmp_path, name]
        return subprocess.Popen(command, cwd=pytestconfig.rootpath, stdout=subprocess.PIPE, text=True)

    assert start("doomed").communicate()[0] == ""
    one, two = (process.communicate()[0].splitlines() for process in [start("one"), start("two")])
    assert sorted(map(int, (tmp_path / "ledger").read_text().split())) == list(range(20))
    assert one == two
    assert ["outcome is unknown" in line for line in one] == [True] + [False] * 19
