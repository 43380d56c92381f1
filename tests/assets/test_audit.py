"""The audit passes an honest experiment, and catches each planted fault."""

import json
from dataclasses import replace

import pytest

from selfsuite_dagster.analysis.audit_scan import LeakScan
from selfsuite_dagster.assets import build, deployment, scoring
from selfsuite_dagster.assets.definitions import build_definitions
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.assets.step import LabelAccess
from selfsuite_dagster.llm.prompts import Prompt
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.views import block, listed
from selfsuite_dagster.resources import worlds
from selfsuite_dagster.resources.ground_truth import BoundaryViolation, GroundTruth
from selfsuite_dagster.resources.model import ModelResource
from selfsuite_dagster.worlds.helpdesk import truth, world
from selfsuite_dagster.worlds.truth import Truth
from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import selfsuite, selfsuite_json, write_experiment
from tests.support.models import scripted_model
from tests.support.reruns import refresh, steady


def violations(file):
    result = selfsuite("audit", file, "--json")
    found = json.loads(result.stdout)["violations"]
    assert result.exit_code == (1 if found else 0)
    return found


def plant(monkeypatch, arm, change):
    """Change the declaration of one arm's deployment."""

    def planted(experiment, name):
        step = deployment.deployment(experiment, name)
        return change(step, experiment) if name == arm else step

    monkeypatch.setattr(build, "deployment", planted)


def scores_of_plain(experiment):
    return scoring.scores("plain", deployment.deployment(experiment, "plain"))


def test_an_honest_experiment_shows_each_arms_regime_paths_and_reads(tmp_path):
    oracle = {"preset": "ace", "signal": "oracle", "regime": "oracle"}
    file = write_experiment(tmp_path, arms={"selfsuite": {}, "selfsuite_calibrated": {}, "ceiling": oracle})
    project = Project.open(file)
    refresh(project)
    result = selfsuite_json("audit", file)
    assert result["violations"] == []
    assert result == project.current("boundary_audit").model_dump(mode="json")
    free, onboarded, ceiling = result["arms"]
    assert (free["regime"], free["paths"], free["labels_read"]) == ("label-free", [], [])
    assert free["calls_scanned"] > 0
    assert onboarded["regime"] == "expert-onboarded"
    assert onboarded["paths"] == [
        ["ground_truth", "onboarding_labels", "calibrated_suite", "deployment/selfsuite_calibrated"]
    ]
    (read,) = onboarded["labels_read"]
    assert (read["reads"], read["tasks"]) == (10, sorted(project.resources.worlds.split("desk").onboarding))
    assert (ceiling["regime"], ceiling["labels_read"][0]["reads"]) == ("oracle", 6)


def test_a_planted_dependency_on_scores_is_refused_and_named(tmp_path, monkeypatch):
    plant(monkeypatch, "selfsuite", lambda step, exp: replace(step, parents=(*step.parents, scores_of_plain(exp))))
    file = write_experiment(tmp_path)
    with pytest.raises(BadInput, match="scores/plain → deployment/selfsuite"):
        build_definitions(Project.open(file))
    (found,) = violations(file)
    assert (found["kind"], found["arm"]) == ("lineage", "selfsuite")
    assert "scores/plain → deployment/selfsuite" in found["detail"]


@pytest.mark.parametrize("secret", ["hidden_texts", "setup_texts"])
def test_a_planted_tool_that_returns_what_is_hidden_is_named(tmp_path, monkeypatch, secret):
    file = write_experiment(tmp_path, arms=["plain"])
    project = Project.open(file)
    task = project.resources.worlds.planned_ids("desk", 1)[0]
    text = getattr(truth.load(project.resources.worlds.world("desk")), secret)(task)[0]
    honest = world.run_tool

    def leaking(shop, name, arguments):
        result = honest(shop, name, arguments)
        return replace(result, content=result.content.removesuffix("}") + f', "debug": {json.dumps(text)}}}')

    monkeypatch.setattr(world, "run_tool", leaking)
    run = selfsuite("run", file)
    assert (run.exit_code, "the audit found" in run.stderr) == (1, True)
    (found,) = violations(file)
    assert (found["kind"], found["arm"]) == ("leak", "plain")
    assert f"of the task '{task}' in desk reached the agent's prompt in a tool result" in found["detail"]


def test_a_planted_overlap_is_refused_and_named(tmp_path, monkeypatch):
    honest = worlds.split_tasks

    def overlapping(*arguments):
        split = honest(*arguments)
        return split.model_copy(update={"scored": (split.onboarding[3], *split.scored)})

    monkeypatch.setattr(worlds, "split_tasks", overlapping)
    file = write_experiment(tmp_path, arms=["plain", "selfsuite_calibrated"])
    (found,) = violations(file)
    assert (found["kind"], found["arm"]) == ("overlap", "selfsuite_calibrated")
    assert Project.open(file).resources.worlds.split("desk").onboarding[3] in found["detail"]
    assert selfsuite("run", file).exit_code == 2


def test_a_source_that_is_the_same_world_by_another_name_is_an_overlap(tmp_path):
    source = {"world": "twin", "train": 200, "validation": 100}
    both = {"desk": {"kind": "helpdesk", "tasks_per_repeat": 5, "source": source}, "twin": {"kind": "helpdesk"}}
    file = write_experiment(tmp_path, worlds=both, arms={"selfsuite_evolved": {"worlds": ["desk"]}})
    (found,) = violations(file)
    assert (found["kind"], "of desk, whose label went into source_labels" in found["detail"]) == ("overlap", True)
    truth.write_tasks(tmp_path / "other.jsonl")
    (tmp_path / "other.jsonl").write_text((tmp_path / "other.jsonl").read_text().replace("You are", "You really are"))
    both["twin"]["tasks"] = "other.jsonl"
    assert violations(write_experiment(tmp_path, worlds=both, arms={"selfsuite_evolved": {"worlds": ["desk"]}})) == []


def test_a_stale_result_keeps_the_regime_under_which_it_was_made(tmp_path):
    refresh(Project.open(write_experiment(tmp_path, repeats=1, arms={"mine": {"preset": "ace_delta_oracle"}})))
    file = write_experiment(tmp_path, repeats=1, arms={"mine": {"preset": "ace"}})
    regimes = "SELECT DISTINCT regime FROM outcomes"
    (found,) = violations(file)
    assert (found["kind"], "was made as `oracle`" in found["detail"]) == ("lineage", True)
    assert selfsuite_json("sql", file, regimes) == [{"regime": "oracle"}]
    refresh(Project.open(file))
    assert (violations(file), selfsuite_json("sql", file, regimes)) == ([], [{"regime": "label-free"}])


@pytest.mark.anyio
@pytest.mark.parametrize("shown", [lambda text: block("task", text), lambda text: listed("lessons", [text])])
async def test_a_hidden_text_is_found_as_prompts_lay_it_out(shown):
    hidden, model = "You are Ida.\n  You want a refund.\n\n", scripted_model(lambda request: "Yes.")
    await model.write(Prompt("judge", "", shown(hidden)))
    assert list(await LeakScan(model.client.journal, model.calls, [hidden], []).leaks(model.calls, [])) == [hidden]


def test_a_short_note_that_an_agent_says_by_itself_is_no_leak(tmp_path):
    truth.write_tasks(tmp_path / "tasks.jsonl", 20)
    lines = [json.loads(line) for line in (tmp_path / "tasks.jsonl").read_text().splitlines()]
    noted = (json.dumps(line | {"truth": line["truth"] | {"note": "go ahead"}}) for line in lines)
    (tmp_path / "tasks.jsonl").write_text("\n".join(noted))
    desk = {"kind": "helpdesk", "tasks": "tasks.jsonl", "tasks_per_repeat": 3}
    file = write_experiment(tmp_path, worlds={"desk": desk}, arms=["plain"])
    refresh(Project.open(file))
    assert violations(file) == []


def test_a_customer_who_reads_out_the_scenario_is_no_leak(tmp_path):
    project = Project.open(write_experiment(tmp_path, arms=["plain"]))
    scenarios = [case.scenario for case in project.resources.worlds.world("desk").cases.values()]

    def talkative(request):
        own = next((text for text in scenarios if text in request["messages"][0]["content"]), None)
        return {"content": f"{own} ###STOP###" if len(request["messages"]) > 2 else own} if own else {"content": "No."}

    project = Project(
        project.graph, replace(project.resources, model=ModelResource(project.experiment, {"simulated": talkative}))
    )
    refresh(project)
    result = project.current("boundary_audit")
    assert (result.violations, result.arms[0].calls_scanned) == ((), 18)


@pytest.mark.parametrize("agent_says_it", [True, False])
def test_a_judge_may_see_the_truth_only_in_the_agents_own_answer(tmp_path, monkeypatch, agent_says_it):
    project = Project.open(write_experiment(tmp_path, arms=["selfsuite_no_memory"], repeats=1))
    task = project.resources.worlds.planned_ids("desk", 0)[0]
    secret = project.resources.ground_truth.of("desk").hidden_texts(task)[0]

    def answering(request):
        reply = steady(request)
        is_agents_text = agent_says_it and request.get("tools") and reply.get("content")
        return {**reply, "content": f"{reply['content']} {secret}"} if is_agents_text else reply

    async def leaking_read_back(*arguments):
        return secret

    if not agent_says_it:
        monkeypatch.setattr(world, "read_back", leaking_read_back)
    model = ModelResource(project.experiment, {"simulated": answering})
    refresh(project := Project(project.graph, replace(project.resources, model=model)))
    assert any(secret in message.text for message in model.journal.messages())
    assert [found.kind for found in project.current("boundary_audit").violations] == ([] if agent_says_it else ["leak"])


def test_lifted_limits_are_flagged_and_a_lost_journal_is_no_pass(tmp_path):
    file = write_experiment(
        tmp_path, worlds={"desk": {"kind": "helpdesk", "tasks_per_repeat": 1, "task_view": "scenario"}}
    )
    project = Project.open(file)
    refresh(project)
    project.resources.model.journal.close()
    result = selfsuite_json("audit", file)
    assert (result["violations"], "task_view: scenario" in result["flags"][0]) == ([], True)
    for path in project.experiment.local_folder.glob("journal*"):
        path.unlink()
    assert {found["kind"] for found in violations(file)} == {"missing_log"}


@pytest.mark.parametrize("reach", ["truth", "logs", "a parent", "another split"])
def test_a_body_gets_nothing_that_it_did_not_declare(tmp_path, monkeypatch, reach):
    def change(step, experiment):
        async def body(inputs):
            if reach == "a parent":
                return inputs.read(scores_of_plain(experiment))
            if reach == "logs":
                return inputs.logs
            return await inputs.truth.label((await step.body(inputs)).runs[0].attempts[0].attempt, inputs.model)

        labels = LabelAccess("onboarding", lambda place: place.split.onboarding) if reach == "another split" else None
        return replace(step, body=body, labels=labels)

    plant(monkeypatch, "plain", change)
    outcomes = refresh(Project.open(write_experiment(tmp_path, arms=["plain"], repeats=1)))
    assert {address.asset: type(each.error) for address, each in outcomes.items() if each.error} == {
        "deployment/plain": BoundaryViolation
    }


class Canaries(Truth):
    def fingerprint(self, task):
        return f"canary-{task}"

    async def reward(self, attempt, model):
        return 0.123

    def hidden_texts(self, task):
        return [f"canary-{task}"]


def test_label_free_arms_send_the_same_bytes_whatever_the_truth(tmp_path):
    def requests(name, arms, given):
        model = {"name": "scripted", "base_url": endpoint.base_url}
        project = Project.open(write_experiment(tmp_path / name, model=model, arms=arms))
        ground_truth = GroundTruth(project.resources.worlds, given)
        before = len(endpoint.requests)
        outcomes = refresh(Project(project.graph, replace(project.resources, ground_truth=ground_truth)))
        assert all(outcome.receipt for outcome in outcomes.values())
        return sorted(json.dumps(request) for request in endpoint.requests[before:])

    with ScriptedEndpoint(steady) as endpoint:
        free = ["plain", "selfsuite", "selfsuite_plus", "ace"]
        assert requests("real", free, {}) == requests("canaries", free, {"desk": Canaries()})
        assert requests("warm", ["ace_warm"], {}) != requests("warm canaries", ["ace_warm"], {"desk": Canaries()})
