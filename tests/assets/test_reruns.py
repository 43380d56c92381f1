"""Only what is stale reruns, by the partitions recomputed and the calls that reach an endpoint that never repeats."""

import json

import pytest

from selfsuite_dagster.assets import freshness
from selfsuite_dagster.storage.receipt import Address, Partition
from tests.support.reruns import finished_study

ARMS = ("plain", "selfsuite", "selfsuite_calibrated")
DEPLOYMENTS = {f"deployment/{arm}" for arm in ARMS}
SCORES = {f"scores/{arm}" for arm in ARMS}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with finished_study(tmp_path_factory.mktemp("finished"), repeats=2, tasks_per_repeat=2) as study:
        yield study


@pytest.fixture
def study(finished, tmp_path):
    return finished.copy(tmp_path / "copy")


def spoil_truth(line):
    """Expect a credit that no attempt gives."""
    arguments = {"order_id": line["orders"][0]["order_id"], "amount": 1.23}
    line["truth"] = {"actions": [{"name": "give_late_credit", "arguments": arguments}]}


def test_no_change_and_a_moved_folder_do_nothing(study):
    assert study.reasons() == {}
    rerun = study.run()
    assert (rerun.computed, rerun.tables, rerun.requests) == (set(), set(), [])


def test_concurrency_price_and_budget_change_only_the_costs(study):
    study.keys |= {"concurrency": 3, "budget_usd": 1000}
    study.keys["model"]["price"] = {"input": 1, "output": 2}
    rerun = study.run()
    assert (rerun.computed, rerun.tables, rerun.requests) == (set(), {"costs", "report"}, [])
    assert study.project.current("costs").shared.usd > 0


def test_an_edited_scenario_reruns_that_tasks_attempts(study):
    task = study.project.resources.worlds.planned_ids("north", 1)[-1]
    study.edit_task("north", task, lambda line: line.update(scenario=line["scenario"] + "\nYou are in a hurry."))
    assert study.reasons()["task_plan", "north", 1] == "tasks changed"
    paid = {call.key for call in study.project.resources.model.journal.calls()}
    rerun = study.run()
    assert rerun.computed == {(asset, "north", 1) for asset in {"task_plan"} | DEPLOYMENTS | SCORES}
    new = [call for call in study.project.resources.model.journal.calls() if call.key not in paid]
    assert len(new) == len(rerun.requests)
    assert {(call.sample["world"], call.sample["task"]) for call in new} == {("north", task)}


def test_edited_truth_reruns_only_scores(study):
    study.edit_task("south", study.project.resources.worlds.planned_ids("south", 0)[0], spoil_truth)
    assert study.reasons()["scores/plain", "south", 0] == "ground_truth changed"
    rerun = study.run()
    assert (rerun.computed, rerun.requests) == ({(asset, "south", 0) for asset in SCORES}, [])
    assert study.project.current("scores/plain", Partition("south", 0)).tasks[0].attempts[0].reward == 0


def test_a_corrected_label_reruns_only_the_onboarded_arm(study):
    labels = study.project.current("onboarding_labels", Partition("north")).labels
    for label in labels:
        study.edit_task("north", label.task, spoil_truth)
    assert study.reasons()["calibrated_suite", "north", None] == "onboarding_labels is not up to date for north"
    rerun = study.run()
    onboarded = {"onboarding_labels", "calibrated_suite", "deployment/selfsuite_calibrated"}
    assert onboarded <= rerun.assets <= onboarded | {"scores/selfsuite_calibrated"}
    assert {world for _, world, _ in rerun.computed} == {"north"}


def test_one_worlds_settings_rerun_only_that_world(study):
    study.keys["worlds"]["south"]["max_steps"] = 50
    assert study.reasons()["deployment/plain", "south", 0] == "max_steps none → 50"
    rerun = study.run()
    assert {world for _, world, _ in rerun.computed} == {"south"}
    assert rerun.assets >= DEPLOYMENTS


def test_one_arms_margin_reruns_only_that_arm_and_changing_it_back_is_free(study):
    before = study.project.current("summary")
    study.keys["arms"]["selfsuite"]["margin"] = 0.5
    assert study.reasons()["deployment/selfsuite", "north", 0] == "margin 0.3 → 0.5"
    assert {"deployment/selfsuite"} <= study.run().assets <= {"deployment/selfsuite", "scores/selfsuite"}
    del study.keys["arms"]["selfsuite"]["margin"]
    rerun = study.run()
    assert (rerun.computed, rerun.requests) == (set(), [])
    assert study.project.current("summary") == before


def test_an_added_repeat_computes_only_its_partitions_and_the_tables(study):
    new = study.keys["repeats"]
    study.keys["repeats"] += 1
    assert "was added for north" in study.reasons()["paired_statistics", "north", None]
    rerun = study.run()
    assets = {"task_plan", "authored_suite"} | DEPLOYMENTS | SCORES
    assert rerun.computed == {(asset, world, new) for asset in assets for world in ("north", "south")}
    assert "summary" in rerun.tables


def test_a_removed_repeat_reruns_only_the_tables(study):
    study.keys["repeats"] -= 1
    assert "was removed" in study.reasons()["paired_statistics", "north", None]
    rerun = study.run()
    assert (rerun.computed, rerun.requests) == (set(), [])
    assert {"paired_statistics", "summary", "report"} <= rerun.tables


def test_an_added_arm_computes_only_its_partitions_and_shares_attempts(study):
    study.keys["arms"]["twin"] = {"preset": "plain"}
    rerun = study.run()
    assert (rerun.assets, rerun.requests) == ({"deployment/twin", "scores/twin"}, [])
    assert "summary" in rerun.tables


def test_an_arm_with_its_own_seed_shares_nothing(study):
    study.keys["arms"]["apart"] = {"preset": "plain", "seed": 0, "worlds": ["north"]}
    rerun = study.run()
    assert {(asset, world) for asset, world, _ in rerun.computed} == {
        ("deployment/apart", "north"),
        ("scores/apart", "north"),
    }
    first, apart = (study.project.current(f"deployment/{arm}", Partition("north", 0)) for arm in ("plain", "apart"))
    assert first.runs[0].attempts[0].attempt.messages != apart.runs[0].attempts[0].attempt.messages


def test_a_changed_model_reruns_what_uses_it(study):
    study.keys["roles"] = {"judge": {"name": "stricter"}}
    assert study.reasons()["deployment/selfsuite", "north", 0] == "model name scripted → stricter (judge)"
    rerun = study.run()
    judging = {"calibrated_suite", "deployment/selfsuite", "deployment/selfsuite_calibrated"}
    assert judging <= rerun.assets <= judging | SCORES - {"scores/plain"}
    assert "stricter" in {request["model"] for request in rerun.requests}


def test_a_changed_prompt_reruns_what_uses_it_and_nothing_below_the_same_content(study, monkeypatch):
    real = freshness.prompts_digest
    monkeypatch.setattr(
        freshness, "prompts_digest", lambda role, folder: "new" if role == "architect" else real(role, folder)
    )
    assert study.reasons()["authored_suite", "north", 0] == "the architect prompts changed"
    rerun = study.run()
    assert (rerun.assets, rerun.tables, rerun.requests) == ({"authored_suite", "onboarding_suite"}, set(), [])


@pytest.mark.parametrize("damage", ["truncated", "deleted", "altered", "receipts"])
def test_a_damaged_file_is_noticed_and_rebuilt_without_calls(study, damage):
    store, address = study.project.resources.store, Address("deployment/plain", Partition("north", 1))
    receipt = store.current(address)
    content = store.root / "objects" / receipt.content
    if damage == "receipts":
        for path in (store.root / "partitions/deployment/plain/north/1").iterdir():
            path.write_text("{")
    elif damage == "deleted":
        content.unlink()
    else:
        content.write_text(content.read_text()[:50] if damage == "truncated" else json.dumps({"runs": []}))
    assert study.project.status()[address].state == "missing"
    rerun = study.run()
    assert (rerun.computed, rerun.requests) == ({("deployment/plain", "north", 1)}, [])
    assert store.current(address) == receipt


def test_a_deleted_report_comes_back(study):
    report = study.project.experiment.local_folder / "report.html"
    before = report.read_bytes()
    report.unlink()
    assert study.run().tables == set()
    assert report.read_bytes() == before
