from selfsuite_dagster.assets.project import Project
from tests.support.endpoint import ScriptedEndpoint, schema_name
from tests.support.experiments import selfsuite, selfsuite_json, write_experiment
from tests.support.shared import REPOSITORY, shared
from tests.support.shop import any_project


def test_suites_are_authored_calibrated_and_compared_on_tau_bench_with_no_agent(tmp_path):
    world = {"kind": "recorded", "logs": shared("data/tau_bench/gpt-4o-airline.json.gz")}
    arms = {"plain": {}, "selfsuite_calibrated": {}, "selfsuite_plus": {}, "retry_always": {"attempts": 5}}
    with ScriptedEndpoint(any_project) as endpoint:
        model = {"name": "scripted", "base_url": endpoint.base_url}
        file = write_experiment(tmp_path, repeats=1, model=model, worlds={"airline": world}, arms=arms)
        result = selfsuite("run", file)
    assert result.exit_code == 0, result.output
    assert all(map(schema_name, endpoint.requests))  # No agent's or customer's turn.
    assert not any("reward_info" in str(request) for request in endpoint.requests)
    rows = selfsuite_json("sql", file, "SELECT arm, count(*) AS attempts FROM attempts GROUP BY arm")
    attempts = {row["arm"]: row["attempts"] for row in rows}
    assert (attempts["plain"], attempts["retry_always"]) == (40, 160)
    assert 40 < attempts["selfsuite_calibrated"] < 80


def test_repeats_of_the_same_trials_are_compared_by_task_even_for_an_arm_with_memory(tmp_path):
    world = {"kind": "recorded", "logs": REPOSITORY / "examples/logs/transcripts.jsonl", "onboarding_tasks": 0}
    with ScriptedEndpoint(any_project) as endpoint:
        file = write_experiment(
            tmp_path, model={"name": "scripted", "base_url": endpoint.base_url}, worlds={"w": world}
        )
        assert selfsuite("run", file).exit_code == 0
    assert {(row.method, row.n) for row in Project.open(file).current("summary").comparisons} == {("paired by task", 8)}
