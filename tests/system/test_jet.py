"""JET's assets, run as a user runs them."""

import csv
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.evolution.constants import with_constants
from selfsuite_dagster.evolution.sandbox import selftest
from selfsuite_dagster.experiment.file import read_yaml
from selfsuite_dagster.experiment.search_arm import SEARCH_PRESETS
from selfsuite_dagster.records.sources import PACKAGE, code_digest
from selfsuite_dagster.storage.receipt import Partition
from tests.support.endpoint import HANG, ScriptedEndpoint, schema_name
from tests.support.evolution import needs_confinement, text_of
from tests.support.experiments import selfsuite, selfsuite_json, write_experiment
from tests.support.shared import REPOSITORY, shared
from tests.support.shop import any_project, copy_examples

pytest.importorskip("gym_pusht")

PUSHT = {
    "kind": "pusht",
    "tasks_per_pool": 20,
    "max_steps": 25,
    "onboarding_tasks": 0,
    "scored_tasks": 4,
    "held_out_tasks": 3,
    "source": {"train": 4, "validation": 2, "holdout": 2, "check": 2},
}
FIRST = Partition("pusht", 0)
OPTION_JUDGE = """
def extract(trajectory):
    return len(trajectory["final_observation"]["chosen"]), trajectory["instruction"].count(":")
def assess(evidence):
    return {}
def adjust(evidence, assessment):
    return {"score": min(1, (evidence[0] + 1.5) / (evidence[1] + 2))}
"""
OPTION_SHOPPER = """
def act(seen, memory):
    if seen["page"] == "search":
        return f"search[{seen['instruction']}]"
    if seen["page"] == "results":
        return f"click[{seen['clickables'][2]}]"
    wanted = [each for each in seen["clickables"] if f": {each}," in seen["instruction"] and each not in memory]
    return f"click[{memory.setdefault(wanted[0], wanted[0]) if wanted else 'buy now'}]"
"""


def pusht_experiment(folder, endpoint, arms, world=PUSHT, **keys):
    model = endpoint and {"name": "scripted", "id": "scripted", "base_url": endpoint.base_url}
    return write_experiment(folder, repeats=1, model=model, worlds={"pusht": world}, arms=arms, **keys)


def run(file):
    result = selfsuite("run", file)
    assert result.exit_code == 0, result.output
    return Project.open(file)


def script(request):
    """Rewrites the judge into the world's exact one, and a program into one that pushes harder."""
    text = text_of(request)
    match schema_name(request):
        case "Rewrite" if "You improve a judge" in text:
            code = (REPOSITORY / "selfsuite_dagster/worlds/pusht/kit/written_judge.py").read_text()
        case "Rewrite":
            current = text.partition("```python\n")[2].partition("\n```")[0]
            code = with_constants(current, {"MAX_PUSH": 21.0 + text.count("\n- Round "), "ORBIT_STEP": 1.2})
        case "PromptRewrite":
            return json.dumps({"summary": "Reworded.", "prompt": "Score it."})
        case _:
            return json.dumps({"reason": "It looks fine.", "score": 0.5})
    return json.dumps({"summary": "Changed.", "code": code})


@needs_confinement
def test_every_preset_runs_under_the_regime_that_it_declares(tmp_path):
    arms = {name: {"rounds": min(1, arm.rounds), "warm_rounds": 1} for name, arm in SEARCH_PRESETS.items()}
    arms["jet_rubric"]["cross_judges"] = ["deterministic", "calibrated_rubric"]
    judges = {"rounds": 1, "worlds": ["pusht"], "controls": ["rubric", "unadjusted", "written"]}
    with ScriptedEndpoint(script) as endpoint:
        file = pusht_experiment(tmp_path, endpoint, arms, judges=judges)
        project = run(file)
    assert {status.state for status in project.status().values()} == {"fresh"}
    regimes = {each["arm"]: each["regime"] for each in selfsuite_json("audit", file)["arms"]}
    assert regimes == {name: arm.regime for name, arm in SEARCH_PRESETS.items()}
    assert not any(name in text_of(request) for request in endpoint.requests for name in ("target-", "source-"))

    evolved, controls = (project.current(key, Partition("pusht")) for key in ("evolved_judge", "judge_controls"))
    assert evolved.selected == 1 and evolved.validation_mae[1] < 1e-6
    assert [each.mae < 1e-6 for each in controls.fidelity] == [False, False, True]
    for candidate in project.current("scores/jet", FIRST).candidates:
        assert candidate.judge_score == pytest.approx(candidate.reward)
    for candidate in project.current("scores/jet_rubric", FIRST).candidates:
        assert (candidate.judge_score, candidate.cross_scores["deterministic"]) == (
            0.5,
            pytest.approx(candidate.reward),
        )
    warm = project.current("warm_program_rounds_1", Partition("pusht")).selected
    assert project.current("deployment/jet_warm", FIRST).candidates[0].code == warm.code


@needs_confinement
def test_a_killed_campaign_resumes_at_its_round(tmp_path):
    at_round_three = threading.Event()

    def hanging_once(request):
        if "- Round 2" in text_of(request) and not at_round_three.is_set():
            at_round_three.set()
            return HANG
        return script(request)

    arms = {"search": {"preset": "jet", "judge": "written", "regime": "label-free", "rounds": 4}}
    with ScriptedEndpoint(hanging_once) as endpoint:
        file = pusht_experiment(tmp_path / "killed", endpoint, arms)
        with subprocess.Popen([sys.executable, "-m", "selfsuite_dagster", "run", file]) as process:
            reached = at_round_three.wait(200)
            process.kill()
        assert reached
        resumed = run(file)
        assert [text_of(each).count("\n- Round ") + 1 for each in endpoint.requests] == [1, 2, 3, 3, 4]
        whole = run(pusht_experiment(tmp_path / "whole", endpoint, arms))
    assert resumed.current("deployment/search", FIRST) == whole.current("deployment/search", FIRST)


def test_a_numeric_campaign_needs_neither_a_model_nor_confinement(tmp_path, monkeypatch):
    monkeypatch.setattr(selftest, "confinement_problem", lambda: "there is no Landlock.")
    project = run(pusht_experiment(tmp_path, None, {"jet_frozen": {}, "jet_numeric": {"rounds": 4}}))
    frozen, tuned = (project.current(f"scores/{arm}", FIRST) for arm in ("jet_frozen", "jet_numeric"))
    assert len(tuned.candidates) == 5 and len(tuned.held_out) == 3
    assert tuned.held_out_at_start == frozen.held_out
    assert not {each.task for each in tuned.held_out} & {each.task for each in tuned.tasks}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"arms": ["jet_rubric"]}, "cannot be confined"),
        ({"arms": ["jet"], "world": PUSHT | {"source": {"train": 2}}}, "worlds.pusht.source.validation"),
        ({"arms": ["jet_constrained"], "world": PUSHT | {"source": {}}}, "worlds.pusht.source.check"),
        ({"arms": ["jet_unadjusted"], "judges": {"model_call": False}}, "rests on its model call"),
        ({"arms": {"jet_rubric": {"start": "warm"}}}, "source-labelled"),
        ({"arms": {"jet_frozen": {"rounds": 2}}}, "without a judge"),
        ({"arms": [], "judges": {"worlds": ["pusth"]}}, "Did you mean 'pusht'"),
        ({"arms": []}, "at least one arm"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(tmp_path, monkeypatch, keys, message):
    monkeypatch.setattr(selftest, "confinement_problem", lambda: "there is no Landlock.")
    with ScriptedEndpoint(script) as endpoint:
        result = selfsuite("run", pusht_experiment(tmp_path, endpoint, **keys))
    assert (result.exit_code, endpoint.requests) == (2, []) and message in result.output


@pytest.mark.parametrize("keys", [{"arms": ["selfsuite_evolved"]}, {"arms": [], "judges": {"worlds": ["library"]}}])
def test_a_source_without_ground_truth_is_refused_before_any_call(tmp_path, keys):
    folder = copy_examples(tmp_path) / "python_tools"
    library = read_yaml(folder / "experiment.yaml")["worlds"]["library"]
    del library["truth"]
    library |= {"tasks_per_repeat": 1, "source": {"train": 1, "validation": 1, "holdout": 1}}
    with ScriptedEndpoint(any_project) as endpoint:
        model = {"name": "scripted", "base_url": endpoint.base_url}
        result = selfsuite("run", write_experiment(folder, model=model, worlds={"library": library}, **keys))
    assert (result.exit_code, endpoint.requests) == (2, []) and "'library' has no ground truth" in result.output


def test_a_judge_evolves_on_recorded_episodes_with_no_agent(tmp_path):
    logs = shared("data/webshop/react_500.jsonl.gz")
    world = {"kind": "recorded", "logs": logs, "source": {"train": 100, "validation": 50, "holdout": 100}}
    judges = {"worlds": ["react"], "proposer": "numeric", "model_call": False, "rounds": 12}
    result = selfsuite("run", write_experiment(tmp_path, model=None, worlds={"react": world}, arms=[], judges=judges))
    assert result.exit_code == 0, result.output
    table = (tmp_path / "runs/test/judges/evolved_judge-react.csv").read_text().splitlines()
    holdout = {row["judge"]: float(row["mae"]) for row in csv.DictReader(table) if row["part"] == "holdout"}
    assert set(holdout) == {"evolved", "seed", "constant"} and holdout["evolved"] < holdout["seed"]
    assert all(f"{error:.3f}" in result.stdout for error in holdout.values())


def test_an_evolved_judge_gates_a_tool_agents_retries(tmp_path):
    desk = {"kind": "helpdesk", "tasks_per_repeat": 12, "source": {"train": 6, "validation": 4}}
    project = run(
        write_experiment(tmp_path, repeats=1, worlds={"desk": desk}, arms=["selfsuite_evolved"], judges={"rounds": 2})
    )
    runs = project.current("deployment/selfsuite_evolved", Partition("desk", 0)).runs
    retried = [run.attempts for run in runs if len(run.attempts) > 1]
    assert 0 < len(retried) < len(runs)
    assert all(first.verdict.judges[0].reason in second.feedback for first, second in retried)


@pytest.mark.parametrize(
    ("name", "stale"),
    [
        ("assets/jet/source.py", {"source_trajectories", "source_labels", "evolved_judge"}),
        ("assets/jet/programs.py", {"deployment/jet", "scores/jet"}),
        ("records/candidate.py", {"source_trajectories", "evolved_judge", "deployment/jet", "scores/jet"}),
    ],
)
def test_an_edit_changes_the_fingerprint_of_each_asset_that_runs_the_file(tmp_path, monkeypatch, name, stale):
    def fingerprints():
        code_digest.cache_clear()
        project = Project.open(file)
        found = {
            each.asset: project.freshness.fingerprint(each, {}) for each in project.select() if each.asset in stale
        }
        code_digest.cache_clear()
        return found

    file, read = pusht_experiment(tmp_path, None, ["jet"]), Path.read_bytes
    before = fingerprints()
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * (path == PACKAGE / name))
    assert {key for key, after in fingerprints().items() if after != before[key]} == stale


def shopping_script(request):
    """The judge becomes one that looks at the options chosen, and the shopper one that chooses them."""
    if schema_name(request) != "Rewrite":
        return json.dumps({"reason": "It looks fine.", "score": 0.5})
    code = OPTION_JUDGE if "You improve a judge" in text_of(request) else OPTION_SHOPPER
    return json.dumps({"summary": "Changed.", "code": code})


@needs_confinement
def test_the_webshop_example_runs_cut_down(tmp_path):
    keys = json.loads(json.dumps(read_yaml(REPOSITORY / "examples/webshop.yaml")))
    source = {"train": 6, "validation": 4, "holdout": 4, "check": 2}
    keys["worlds"]["webshop"] |= {
        "data": shared("data/webshop"),
        "scored_tasks": 8,
        "held_out_tasks": 4,
        "source": source,
    }
    for search in (keys["judges"], *keys["arms"].values()):
        search["rounds"] = 1
    with ScriptedEndpoint(shopping_script) as endpoint:
        for model in (keys["model"], *keys["roles"].values()):
            model |= {"base_url": endpoint.base_url, "api": "chat"}
        file = write_experiment(tmp_path, **keys | {"repeats": 2})
        project = run(file)
    regimes = {each["arm"]: each["regime"] for each in selfsuite_json("audit", file)["arms"]}
    assert regimes == {"jet_rubric": "label-free", "jet_self": "label-free", "jet": "source-labelled"}

    guided, unguided = (project.current(f"scores/{arm}", Partition("webshop", 0)) for arm in ("jet", "jet_rubric"))
    assert [each.promoted for each in (*guided.candidates, *unguided.candidates)] == [True, True, True, False]
    assert guided.candidates[1].reward > guided.candidates[0].reward

    table = Path(project.experiment.local_folder, "tables/jet_predictions.csv").read_text().splitlines()
    rows = {(row["judge"], row["part"]): row for row in csv.DictReader(table) if row["arm"] == "jet_rubric"}
    assert {key: int(row["trajectories"]) for key, row in rows.items()} == {
        (judge, part): count
        for judge in ("rubric", "deterministic")
        for part, count in (("all programs", 32), ("selected program", 16))
    }
    errors = [abs(0.5 - task.submitted.reward) for task in unguided.tasks]
    assert float(rows["rubric", "selected program"]["mae"]) == pytest.approx(sum(errors) / 8)
    assert float(rows["rubric", "all programs"]["exact_bias"]) == -0.5
