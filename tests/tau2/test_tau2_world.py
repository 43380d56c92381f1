import gzip
import json
import os
import subprocess
import sys

import pytest

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds.tau2.database import Table
from selfsuite_dagster.worlds.tau2.environment import Environment
from selfsuite_dagster.worlds.tau2.truth import Tau2Truth
from selfsuite_dagster.worlds.tau2.world import Options, Tau2World, load
from tests.support.models import scripted_model
from tests.support.tau2_script import playing
from tests.support.tau2_worlds import acted, through_the_loop, world_of, write_tasks, written_tasks

CANCEL = ("assistant", "cancel_reservation", {"reservation_id": "4WQ150"})
ROAM = ("assistant", "disable_roaming", {"customer_id": "C1001", "line_id": "L1002"})


def python(code, folder, **variables):
    """What a new interpreter prints."""
    code = f"import os, sys\nfrom selfsuite_dagster.worlds.tau2.world import Tau2World\n{code}"
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    return (done.stdout + done.stderr).strip()


def test_loading_imports_no_tau2_and_playing_is_light_and_quiet_and_reads_no_dotenv(tmp_path):
    (tmp_path / ".env").write_text("FROM_DOTENV=1")
    code = f"""
from selfsuite_dagster.worlds.tau2.environment import Environment
world = Tau2World("airline")
world.fingerprint, world.tasks()
print("tau2" in sys.modules)
Environment(world.domain, None).call(*{CANCEL})
print(sorted({{"litellm", "pandas", "polars"}} & set(sys.modules)), "FROM_DOTENV" in os.environ)
"""
    assert python(code, tmp_path) == "False\n[] False"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "tau2", None)
    with pytest.raises(BadInput, match=r"selfsuite-dagster\[tau2\]"):
        Tau2World("airline")


@pytest.mark.parametrize(("folder", "message"), [("tau2", "unrelated"), ("tau2/domains/airline", "Set TAU2_DATA_DIR")])
def test_a_wrong_install_is_explained(tmp_path, folder, message):
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "tau2" / "__init__.py").touch()
    assert message in python("Tau2World('airline')", tmp_path, TAU2_DATA_DIR=str(tmp_path / "absent"))


def test_a_task_file_replaces_the_tasks_and_is_recorded(tmp_path):
    (tmp_path / "mine.json.gz").write_bytes(gzip.compress(json.dumps(written_tasks("retail")[:3]).encode()))
    world = load(Options(domain="retail", tasks="mine.json.gz"), WorldSettings(kind="tau2"), tmp_path)
    assert world.tasks() == world_of("retail").tasks()[:3]
    assert world.materials().version.endswith("tasks from mine.json.gz")
    assert "tau2 " in world.materials().version


def test_truth_and_setup_are_hashed_apart(tmp_path):
    def hashes():
        world = Tau2World("airline", write_tasks(tmp_path, tasks))
        setups = [task.setup for task in world.tasks()]
        return [world.fingerprint, *setups, *map(Tau2Truth(world).fingerprint, world.entries)]

    def changed(before):
        return [old != new for old, new in zip(before, hashes(), strict=True)]

    tasks = written_tasks("airline")[:2]
    before = hashes()
    tasks[0]["evaluation_criteria"]["communicate_info"] = ["42"]
    assert changed(before) == [False, False, False, True, False]
    before = hashes()
    tasks[1]["user_scenario"]["persona"] = "In a hurry."
    assert changed(before) == [False, False, True, False, False]
    before = hashes()
    tasks[1]["initial_state"] = {"initialization_data": {"agent_data": {"users": {}}}}
    assert changed(before) == [False, False, True, False, True]


def test_an_edit_to_the_domain_changes_the_truth_that_replays_on_it():
    world, edited = Tau2World("airline"), Tau2World("airline")
    edited.fingerprint = "another database"
    assert Tau2Truth(world).fingerprint("0") != Tau2Truth(edited).fingerprint("0")


BROKEN = {"env_type": "assistant", "func_name": "no_such", "arguments": {}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"user_scenario": None}, "task number 2: user_scenario"),
        ({"id": "0"}, "'0' is used twice"),
        ({"evaluation_criteria": {"action": []}}, "evaluation_criteria.action: unknown key. Did you mean 'actions'"),
        ({"evaluation_criteria": {"reward_basis": ["db"]}}, "'db' is not valid"),
        ({"evaluation_criteria": {"actions": [{"name": "cancel", "arguments": {}}]}}, "no function 'cancel'"),
        ({"evaluation_criteria": {"env_assertions": [BROKEN]}}, "no function 'no_such'"),
        ({"initial_state": {"initialization_actions": [BROKEN]}}, "task '1': initial_state cannot be set up"),
        ({"initial_state": {"message_history": [{"role": "user"}]}}, "middle of a conversation"),
    ],
)
def test_a_wrong_task_is_refused_with_its_place(tmp_path, keys, message):
    first, second = written_tasks("airline")[:2]
    with pytest.raises(BadInput, match=message):
        Tau2World("airline", write_tasks(tmp_path, [first, second | keys])).materials()


@pytest.mark.parametrize(
    ("text", "message"), [("[]", "holds no tau2 tasks"), ('{"a": 1}', "holds no tau2 tasks"), ("[{", "not valid JSON")]
)
def test_a_file_without_tasks_is_refused(tmp_path, text, message):
    (tmp_path / "tasks.json").write_text(text)
    with pytest.raises(BadInput, match=message):
        Tau2World("airline", tmp_path / "tasks.json")


def test_tasks_of_another_domain_are_refused(tmp_path):
    with pytest.raises(BadInput, match="of the domain retail, not of airline"):
        Tau2World("airline", write_tasks(tmp_path, written_tasks("retail")))


def test_a_task_may_change_the_database_that_it_starts_from(tmp_path):
    start = {"initialization_data": {"agent_data": {"reservations": {"4WQ150": {"cabin": "economy"}}}}}
    criteria = {"actions": [{"name": CANCEL[1], "arguments": CANCEL[2]}]}
    task = written_tasks("airline")[0] | {"initial_state": start, "evaluation_criteria": criteria}
    world = Tau2World("airline", write_tasks(tmp_path, [task]))
    attempt = acted(world, "0", [CANCEL])
    assert json.loads(attempt.messages[1].content)["cabin"] == "economy"
    assert Tau2Truth(world).passes_checks(attempt)


def test_attempts_do_not_see_each_other():
    one, other = (Environment(world_of("airline").domain, None) for _ in range(2))
    one.call(*CANCEL)
    shown = [each.call("assistant", "get_reservation_details", CANCEL[2]).content for each in (one, other)]
    assert [json.loads(text)["status"] for text in shown] == ["cancelled", None]


@pytest.mark.parametrize(
    "reach", [lambda t: t["a"], lambda t: t.get("a"), lambda t: next(iter(t.values())), lambda t: dict(t.items())["a"]]
)
def test_a_record_is_copied_however_a_writer_reaches_it(reach):
    shared = {"a": []}
    table = Table(shared)
    reach(table).append(1)
    assert (table["a"], shared["a"]) == ([1], [])


def test_one_tasks_broken_vpn_does_not_reach_the_next():
    world = world_of("telecom")

    def vpn():
        environment = Environment(world.domain, None)
        environment.call("user", "connect_vpn", {})
        return environment.call("user", "check_vpn_status", {}).content

    Environment(world.domain, next(entry for id, entry in world.entries.items() if "bad_vpn" in id).initial_state)
    assert "excellent" in vpn()


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    ("expression", "result"),
    [
        (" 2 ** 10 + (1 + 1) ** -1", "1024.5"),
        ("(-1) ** (10 ** 100)", "1.0"),
        ("9**9**9", "Error: The result is too large"),
        ("(9**9**9)**0", "Error: The result is too large"),
        ("(10**20 + 2 - 10**20) ** 10**12", "Error: The result is too large"),
        ("9**9*" * 1000 + "1", "Error: The expression is too long"),
        ("exit() ** 2", "Error: Invalid characters in expression"),
    ],
)
def test_calculate_answers_or_refuses_at_once(expression, result):
    environment = Environment(world_of("retail").domain, None)
    assert environment.call("assistant", "calculate", {"expression": expression}).content == result


async def play(world, actions):
    return await through_the_loop(world, world.tasks()[0], scripted_model(playing(actions)))


@pytest.mark.anyio
async def test_read_back_shows_the_changed_record_and_no_search():
    search = ("assistant", "search_direct_flight", {"origin": "DFW", "destination": "LAX", "date": "2024-05-22"})
    attempt = await play(world_of("airline"), [search, CANCEL])
    assert [call.name for call in attempt.writes] == ["cancel_reservation"]
    assert '"status": "cancelled"' in attempt.read_back.text
    assert "search_direct_flight" not in attempt.read_back.text


@pytest.mark.anyio
async def test_the_customers_device_is_private_unless_asked_for(tmp_path):
    actions = [("user", "check_status_bar", {}), ROAM]
    attempt = await play(world_of("telecom"), actions)
    assert any(message.private and "Status Bar" in message.content for message in attempt.messages)
    assert '"roaming_enabled": false' in attempt.read_back.text
    assert "Status Bar" not in attempt.transcript() + attempt.read_back.text + attempt.request

    lifted = load(Options(domain="telecom"), WorldSettings(kind="tau2", read_back="with_device"), tmp_path)
    assert "Status Bar" in (await play(lifted, actions)).read_back.text
