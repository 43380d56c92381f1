import asyncio
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from selfsuite_dagster import Export, Refusal, SelfsuiteError, Tools
from selfsuite_dagster.records.errors import BadInput, Stop
from selfsuite_dagster.records.memory import Lessons, Playbook
from selfsuite_dagster.suite.files import read_frozen, read_suite
from tests.support.endpoint import ScriptedEndpoint, error, schema_name
from tests.support.experiments import selfsuite, selfsuite_json, write_experiment
from tests.support.shop import any_project

TALK = [{"role": "user", "content": "Refund order A7."}, {"role": "assistant", "content": "Done."}]
WORLD = {"kind": "python", "policy": "policy.md", "tasks": "tasks.jsonl", "tools": "shop:tools", "truth": "shop:solved"}
ARMS = {
    "plain": {},
    "selfsuite": {},
    "warm": {"preset": "ace_warm", "signal": "suite"},
    "selfsuite_calibrated": {},
    "ace_delta_oracle": {},
    "random": {"preset": "retry_random", "selector": "keep_best"},
}


@pytest.fixture(scope="module")
def server():
    with ScriptedEndpoint(any_project) as endpoint:
        yield endpoint


@pytest.fixture
def endpoint(server):
    """Its judges fail every attempt."""
    server.script = partial(any_project, fail_share=2)
    server.requests.clear()
    return server


@pytest.fixture(scope="module")
def file(tmp_path_factory, server):
    folder = tmp_path_factory.mktemp("shop")
    selfsuite("init", folder)
    world = WORLD | {"fresh_copies": True, "onboarding_tasks": 3, "tasks_per_repeat": 1}
    model = {"name": "scripted", "base_url": server.base_url.replace("//", "//me:secret-word@")}
    file = write_experiment(folder, repeats=1, model=model, worlds={"shop": world}, arms=ARMS)
    result = selfsuite("run", file)
    assert result.exit_code == 0, result.output
    return file


@pytest.fixture
def exported(file, tmp_path):
    def exported(arm="selfsuite"):
        result = selfsuite("export", file, tmp_path / arm, "--arm", arm)
        assert result.exit_code == 0, result.output
        return tmp_path / arm

    return exported


@pytest.fixture
def bank():
    """Real tools: every attempt shares `refunds`."""
    refunds = []

    def get_order(order_id: str) -> str:
        return f"{refunds.count(order_id)} refunds"

    def refund(order_id: str) -> str:
        if order_id == "A0":
            raise Refusal("No such order.")
        refunds.append(order_id)
        return "Refunded."

    return Tools(read=[get_order], write=[refund]), refunds


def lessons_in(folder):
    return read_frozen(folder / "lessons.yaml", Lessons)[0]


def test_init_never_overwrites(tmp_path):
    (tmp_path / "policy.md").write_text("mine")
    assert selfsuite("init", tmp_path).exit_code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_each_file_carries_the_labels_behind_it_and_no_secret(exported):
    calibrated, warm = exported("selfsuite_calibrated"), exported("warm")
    for _, provenance in (read_suite(calibrated / "suite.yaml"), read_frozen(warm / "playbook.yaml", Playbook)):
        assert (provenance.regime, len(provenance.labelled_tasks)) == ("expert-onboarded", 3)
    assert read_suite(warm / "suite.yaml")[1].regime == "label-free"
    assert not any("secret-word" in path.read_text() for path in warm.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "choose one with --arm"),
        (["--arm", "plain"], "'plain' has nothing to export"),
        (["--arm", "ace_delta_oracle"], "never deployable"),
        (["--arm", "selfsuite", "--repeat", "1"], "--repeat"),
        (["--arm", "selfsuite"], "is not empty"),
    ],
)
def test_export_refuses(file, tmp_path, options, message):
    (tmp_path / "suite.yaml").write_text("mine")
    result = selfsuite("export", file, tmp_path, *options)
    assert result.exit_code == 2 and message in result.output
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_stale_arm_is_not_exported(file, tmp_path):
    copy = shutil.copytree(file.parent, tmp_path / "copy")
    (copy / "policy.md").write_text("Refund nothing.")
    assert "is stale" in selfsuite("export", copy / file.name, "--arm", "selfsuite").output


def test_editing_a_pinned_suite_stales_only_its_arm(file, exported, tmp_path):
    copy, suite = shutil.copytree(file.parent, tmp_path / "copy") / file.name, exported() / "suite.yaml"
    arms = {"plain": {}, "selfsuite": {}, "pinned": {"preset": "selfsuite", "pinned_suite": str(suite)}}
    copy.write_text(json.dumps(json.loads(copy.read_text()) | {"arms": arms}))
    assert selfsuite("run", copy).exit_code == 0
    suite.write_text(suite.read_text().replace("threshold: 0.85", "threshold: 0.5"))
    stale = {row["asset"] for row in selfsuite_json("status", copy) if row["state"] != "fresh"}
    assert {asset for asset in stale if "/" in asset} == {"deployment/pinned", "scores/pinned"}
    assert "authored_suite" not in stale


def test_a_transcript_is_judged_by_the_suite_as_edited(exported, endpoint):
    folder = exported()
    text = (folder / "suite.yaml").read_text()
    (folder / "suite.yaml").write_text(text.replace("Check the final state.", "Count the refunds."))
    assert Export(folder).judge(TALK, state="A7: no refund").outcome == "fail"
    [asked] = [request for request in endpoint.requests if "Count the refunds." in str(request)]
    assert "A7: no refund" in str(asked) and asked["temperature"] == 0
    endpoint.script = partial(any_project, fail_share=0)
    assert asyncio.run(Export(folder).ajudge(TALK)).outcome == "pass"
    with pytest.raises(BadInput, match="messages: "):
        Export(folder).judge("Hello")


def test_a_failed_real_write_is_never_retried_or_repeated(exported, endpoint, bank):
    folder, (tools, refunds) = exported(), bank
    result = Export(folder).wrap(tools).solve("Refund order A7.", id="1")
    assert (result.reply, result.verdict.outcome, len(result.run.attempts)) == ("That is done.", "fail", 1)
    paid, learnt = len(endpoint.requests), lessons_in(folder)
    assert Export(folder).wrap(tools).solve("Refund order A7.", id="1") == result
    assert (refunds, len(endpoint.requests), lessons_in(folder)) == (["A7"], paid, learnt)
    with pytest.raises(BadInput, match="already used"):
        Export(folder).wrap(tools).solve("Refund order A8.", id="1")


def test_an_attempt_that_wrote_nothing_is_retried_with_feedback(exported, endpoint, bank):
    def agent(task, tools, guidance):
        return tools[1](order_id="A7") if "Look the record up first" in guidance else "I cannot help."

    result = Export(exported()).wrap(bank[0], agent).solve("Refund order A7.", id="1")
    assert (result.reply, result.run.kept, bank[1]) == ("Refunded.", 1, ["A7"])


def test_a_refused_write_can_be_corrected(exported, endpoint, bank):
    async def agent(task, tools, guidance):
        return await tools[1](order_id="A0") + await tools[1](order_id="A7")

    assert Export(exported()).wrap(bank[0], agent).solve("Refund.", id="1").reply == "Error: No such order.Refunded."


def test_an_outage_or_a_crash_after_the_write_resumes_without_it(exported, endpoint, bank):
    crashes = [ConnectionError()]

    def agent(task, tools, guidance):
        reply = tools[1](order_id="A7")
        if crashes:
            raise crashes.pop()
        return reply

    wrapped, working = Export(exported()).wrap(bank[0], agent), endpoint.script
    with pytest.raises(SelfsuiteError, match="ConnectionError"):
        wrapped.solve("Refund order A7.", id="1")
    endpoint.script = lambda request: error(401, "no") if schema_name(request) == "JudgeReply" else working(request)
    with pytest.raises(Stop):
        wrapped.solve("Refund order A7.", id="1")
    endpoint.script = working
    assert (wrapped.solve("Refund order A7.", id="1").reply, bank[1]) == ("Refunded.", ["A7"])


def test_memory_survives_a_restart_and_requests_at_the_same_time(exported, endpoint, bank):
    folder, (tools, refunds) = exported(), bank
    before, wrapped = lessons_in(folder), Export(folder).wrap(tools)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda order: wrapped.solve(f"Refund order {order}.", id=order), ["A1", "A2", "A3", "A1"]))
    assert sorted(refunds) == ["A1", "A2", "A3"]
    assert lessons_in(folder).next_id == before.next_id + 3 * 2
    recalled = Export(folder).wrap(tools).solve("Refund order A4.", id="A4").run.lessons
    assert any(lesson.id >= before.next_id for lesson in recalled)


def test_a_playbook_goes_on_learning_and_keeps_its_provenance(exported, endpoint, bank):
    path = exported("warm") / "playbook.yaml"
    before, provenance = read_frozen(path, Playbook)
    Export(path.parent).wrap(bank[0]).solve("Refund order A7.", id="1")
    after, kept = read_frozen(path, Playbook)
    assert (len(after.bullets), kept) == (len(before.bullets) + 1, provenance)


def test_the_public_names_come_without_dagster_and_only_when_used():
    code = """
import sys, selfsuite_dagster
assert "pydantic" not in sys.modules
from selfsuite_dagster import *
assert "dagster" not in sys.modules and Export
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_export_says_that_an_arm_cannot_be_wrapped(file, tmp_path, bank):
    assert "`wrap` refuses" in selfsuite("export", file, tmp_path, "--arm", "random").output
    with pytest.raises(BadInput, match="only in an experiment"):
        Export(tmp_path).wrap(bank[0])


def test_a_budget_holds_across_restarts_and_needs_a_price(exported, endpoint, bank):
    folder, (tools, refunds) = exported(), bank
    with pytest.raises(BadInput, match="no price is known"):
        Export(folder).wrap(tools, budget_usd=1)
    text = (folder / "arm.yaml").read_text()
    (folder / "arm.yaml").write_text(text.replace("name: scripted", "name: scripted\n    price: {input: 1, output: 1}"))
    for id in ("1", "2"):
        with pytest.raises(Stop, match="budget"):
            Export(folder).wrap(tools, budget_usd=1e-6).solve("Refund order A7.", id=id)
    assert len(endpoint.requests) == 1
    assert Export(folder).wrap(tools, budget_usd=1).solve("Refund order A7.", id="1").reply and refunds == ["A7"]


@pytest.mark.anyio
async def test_the_sync_api_works_inside_a_running_loop_and_takes_a_number_as_id(exported, endpoint, bank):
    export = Export(exported())
    assert export.judge(TALK).outcome == "fail"
    results = [export.wrap(bank[0]).solve("Refund order A7.", id=id) for id in (4711, "4711")]
    assert (results[0], bank[1]) == (results[1], ["A7"])


def test_ordinary_mistakes_with_the_api_are_named(exported, endpoint, bank):
    export = Export(exported())
    with pytest.raises(BadInput, match="not a list"):
        export.wrap(bank[0].write)
    with pytest.raises(BadInput, match="not a str"):
        export.wrap(bank[0], "mine:agent")
    with pytest.raises(BadInput, match="one instruction as text"):
        export.wrap(bank[0]).solve(TALK, id="1")


@pytest.mark.parametrize("value", [object(), {"a", "b"}, 10**30, "half a pair: \ud83d"])
def test_a_setup_that_json_cannot_hold_is_named_before_any_call(exported, endpoint, bank, value):
    with pytest.raises(BadInput, match="`setup` holds something that JSON cannot"):
        Export(exported()).wrap(bank[0]).solve("Refund order A7.", id="1", setup={"account": value})
    assert not endpoint.requests


def test_any_other_argument_that_json_cannot_hold_is_named_too(exported, endpoint, bank):
    export, broken = Export(exported()), "half a pair: \ud83d"
    agent = export.wrap(bank[0])
    for name, mistake in [
        ("task", partial(agent.solve, broken, id="1")),
        ("id", partial(agent.solve, "Refund order A7.", id=broken)),
        ("messages", partial(export.judge, [*TALK, object()])),
        ("messages", partial(export.judge, [*TALK, {"role": "user", "content": broken}])),
        ("state", partial(export.judge, TALK, state=broken)),
        ("state", partial(export.judge, TALK, state={"photo": b"\xff"})),
    ]:
        with pytest.raises(BadInput, match=f"`{name}` holds something that JSON cannot"):
            mistake()
    assert not endpoint.requests


def test_an_iterator_among_the_records_reaches_the_judges(exported, endpoint):
    Export(exported()).judge(TALK, state={"A7": iter([40, 2])})
    assert '{"A7":[40,2]}' in str(endpoint.requests)


def test_records_are_judged_as_json(exported, endpoint):
    Export(exported()).judge(TALK, state={"A7": 40})
    assert '{"A7":40}' in str(endpoint.requests)


def test_an_arm_that_saw_ground_truth_is_not_exported_as_label_free(tmp_path, endpoint):
    selfsuite("init", tmp_path)
    secret, tasks = "The right answer is to refund forty dollars.", tmp_path / "tasks.jsonl"
    rows = [json.loads(line) | {"answer": secret} for line in tasks.read_text().splitlines()]
    tasks.write_text("\n".join(map(json.dumps, rows[:1])))
    tools = (tmp_path / "shop.py").read_text()
    (tmp_path / "shop.py").write_text(tools.replace("Refunded {amount:.2f} dollars.", secret))
    world = WORLD | {"fresh_copies": True, "onboarding_tasks": 0}
    model = {"name": "scripted", "base_url": endpoint.base_url}
    file = write_experiment(tmp_path, repeats=1, model=model, worlds={"shop": world}, arms=["selfsuite"])
    assert selfsuite("run", file).exit_code == 1
    assert "broke the ground-truth boundary" in selfsuite("export", file).output
    assert not (tmp_path / "export").exists()
