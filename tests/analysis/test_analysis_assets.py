"""The analysis in a whole run."""

import csv
import json
import shutil
from statistics import fmean

import pytest

from selfsuite_dagster.analysis.console import summary_text
from selfsuite_dagster.analysis.notices import REHEARSAL
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.assets.refresh import Refresh
from selfsuite_dagster.storage.receipt import Partition
from tests.support import method_script
from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import write_experiment
from tests.support.shared import REPOSITORY

ARMS = {"plain": {}, "judged": {"preset": "selfsuite_no_memory"}}


def run(folder, skipping=(), **keys):
    project = Project.open(write_experiment(folder, **keys))
    list(Refresh(project.freshness, [each for each in project.graph.addresses if each not in skipping]).outcomes())
    return project


def run_scripted(folder, world):
    with ScriptedEndpoint(lambda request: method_script.answer(request) or "Done.") as endpoint:
        model = {"name": "scripted", "base_url": endpoint.base_url}
        return run(folder, model=model, worlds={"mine": world | {"onboarding_tasks": 0}}, arms=ARMS)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    desk = {"kind": "helpdesk", "tasks_per_repeat": 4, "onboarding_tasks": 5}
    arms, pairs = ["plain", "selfsuite", "selfsuite_calibrated"], [["selfsuite_calibrated", "selfsuite"]]
    return run(tmp_path_factory.mktemp("analysis"), worlds={"north": desk, "south": desk}, arms=arms, pairs=pairs)


def test_the_summary_follows_from_the_scores(project):
    def success(arm):
        parts = [project.current(f"scores/{arm}", Partition(w, r)) for w in ("north", "south") for r in range(2)]
        return fmean(task.attempts[task.kept].success for scores in parts for task in scores.tasks)

    overall = [row for row in project.current("summary").comparisons if row.group == "overall"]
    assert [(row.arm, row.regime, row.baseline) for row in overall] == [
        ("selfsuite", "label-free", "plain"),
        ("selfsuite_calibrated", "expert-onboarded", "plain"),
        ("selfsuite_calibrated", "expert-onboarded", "selfsuite"),
    ]
    assert [row.mean for row in overall] == pytest.approx([success(row.arm) - success(row.baseline) for row in overall])
    assert any(row.mean for row in overall)


def test_every_table_plot_and_page_says_that_it_is_a_rehearsal(project):
    folder = project.experiment.local_folder
    files = [*folder.glob("tables/*"), *folder.glob("figures/*"), folder / "report.html"]
    numbered = {file.name.partition("_")[0] for file in files}
    assert numbered >= {"table1", "table2", "table3", "table4", "table5", "figure2", "figure3", "figure4", "figure5"}
    assert [file.name for file in files if REHEARSAL not in file.read_text(encoding="utf-8")] == []
    assert REHEARSAL in summary_text(project.current("summary"))


def test_every_exported_row_has_its_regime(project):
    for file in project.experiment.local_folder.glob("tables/*.csv"):
        for row in csv.DictReader(file.read_text(encoding="utf-8").splitlines()):
            calibrated = "calibrated" in row.get("arm", row.get("asset"))
            assert row["regime"] == ("expert-onboarded" if calibrated else "label-free")


def test_the_ui_gets_tables_and_plots(project):
    shown = project.graph.steps["summary"].show(project.current("summary"))
    assert "](data:image/svg+xml;base64," in shown["figure3_differences"]
    assert "| selfsuite − plain | label-free | overall |" in shown["table1_differences"]


def test_an_arm_that_lacks_one_partition_is_named_and_not_compared(tmp_path):
    project = run(tmp_path, skipping=[("scores/selfsuite", Partition("desk", 1))])
    summary = project.current("summary")
    assert (summary.comparisons, {mean.arm for mean in summary.means}) == ((), {"plain"})
    assert "Unfinished, and so left out: selfsuite (in desk)." in summary_text(summary)
    assert ">unfinished<" in project.current("report").html


def test_without_ground_truth_there_are_verdicts_and_no_claim(tmp_path):
    lines = (REPOSITORY / "examples/logs/transcripts.jsonl").read_text().splitlines()
    (tmp_path / "logs.jsonl").write_text("\n".join(json.dumps(json.loads(line) | {"reward": None}) for line in lines))
    project = run_scripted(tmp_path, {"kind": "recorded", "logs": "logs.jsonl"})
    summary = project.current("summary")
    assert (summary.means, summary.comparisons, summary.plots) == ((), (), ())
    for text in (summary_text(summary), project.current("report").html):
        assert "Judged pass" in text
        assert "suite verdicts are not success rates" in text
    assert project.current("report").html.count(">no claim<") == 2


def test_without_fresh_copies_there_is_no_claim(tmp_path):
    shutil.copytree(REPOSITORY / "examples/python_tools", tmp_path, dirs_exist_ok=True)
    world = {"kind": "python", "policy": "policy.md", "tasks": "tasks.csv", "tools": "library:tools"}
    project = run_scripted(tmp_path, world | {"truth": "library:solved", "tasks_per_repeat": 3})
    summary = project.current("summary")
    assert {(row.verdict, row.p) for row in summary.comparisons} == {("no claim", None)}
    assert "No fresh copies of mine" in summary_text(summary)
