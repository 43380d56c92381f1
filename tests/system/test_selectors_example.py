import csv
import gzip
import json

import pytest

from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.experiment.file import read_yaml
from selfsuite_dagster.storage.receipt import Partition
from tests.support import method_script
from tests.support.endpoint import ScriptedEndpoint, schema_name
from tests.support.experiments import selfsuite, write_experiment
from tests.support.shared import REPOSITORY, shared

EXAMPLE = REPOSITORY / "examples" / "selectors.yaml"


def run_on(logs, folder):
    keys = json.loads(json.dumps(read_yaml(EXAMPLE)))
    keys["worlds"]["logs"]["logs"] = EXAMPLE.parent / (logs or keys["worlds"]["logs"]["logs"])
    with ScriptedEndpoint(lambda request: method_script.answer(request, fail_share=0.7)) as endpoint:
        file = write_experiment(folder, **keys | {"model": {"name": "scripted", "base_url": endpoint.base_url}})
        result = selfsuite("run", file)
    assert result.exit_code == 0, result.output
    assert "Selector calls" in result.stdout
    lines = (folder / "runs/selectors/tables/selectors.csv").read_text().splitlines()
    return Project.open(file), {row["arm"]: row for row in csv.DictReader(lines)}, endpoint.requests


def test_it_runs_on_the_logs_that_it_comes_with(tmp_path):
    _, rows, _ = run_on(None, tmp_path)
    assert list(rows) == ["random", "keep_best", "pairwise"]


def test_its_figures_follow_from_the_recorded_rewards(tmp_path):
    logs = shared("data/tau_bench/gpt-4o-airline.json.gz")
    rewards = {
        (str(each["task_id"]), each["trial"]): each["reward"] for each in json.loads(gzip.decompress(logs.read_bytes()))
    }
    differing = {task for task, _ in rewards if rewards[task, 0] != rewards[task, 1]}
    first_right = sum(rewards[task, 0] for task in differing)
    project, rows, requests = run_on(logs, tmp_path)

    assert list(rows) == ["random", "keep_best", "pairwise"]
    for arm, row in rows.items():
        runs = project.current(f"deployment/{arm}", Partition("logs", 0)).runs
        right = sum(rewards[run.task, run.kept] for run in runs if run.task in differing)
        assert int(row["differing"]) == len(differing)
        assert float(row["selector_accuracy"]) == pytest.approx(right / len(differing))
        assert float(row["headroom_won"]) == pytest.approx((right - first_right) / (len(differing) - first_right))
    asked = sum(schema_name(request) == "Preference" for request in requests)
    assert asked > 0
    assert [int(row["selector_calls"]) for row in rows.values()] == [0, 0, asked]
    assert [int(rows[arm]["calls"]) for arm in ("random", "pairwise")] == [0, len(requests)]
