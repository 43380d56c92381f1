import csv
import io
import json
import shutil

import pytest

from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.records.errors import Waiting
from selfsuite_dagster.storage.receipt import Partition
from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import selfsuite, write_experiment
from tests.support.shop import any_project

REPLIES = {"007": "=1+1", "b": "\x1b[2Jcleared;=2+2", "c": "long " * 8000, "d": "Done.", "008": "Done."}


def write_logs(folder, replies):
    talks = {
        task: [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": text}] for task, text in replies
    }
    (folder / "logs.jsonl").write_text("\n".join(json.dumps({"task": t, "messages": m}) for t, m in talks.items()))


@pytest.fixture(scope="module")
def endpoint():
    with ScriptedEndpoint(any_project) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def waiting(tmp_path_factory, endpoint):
    folder = tmp_path_factory.mktemp("waiting")
    write_logs(folder, REPLIES.items())
    file = write_experiment(
        folder,
        repeats=1,
        model={"name": "scripted", "base_url": endpoint.base_url},
        worlds={"w": {"kind": "recorded", "logs": "logs.jsonl", "onboarding_tasks": 4}},
        arms=["plain", "selfsuite_calibrated"],
    )
    result = selfsuite("run", file)
    assert result.exit_code == 3 and "selfsuite label" in result.output, result.output
    return folder


@pytest.fixture
def file(waiting, tmp_path):
    return shutil.copytree(waiting, tmp_path / "project") / "experiment.yaml"


def labels_of(file):
    project = Project.open(file)
    attempts = project.current("onboarding_attempts", Partition("w")).attempts
    return {label.task: label.success for label in project.resources.ground_truth.expert.read("w", attempts).labels}


def sheet_rows(file, name="sheet.csv"):
    assert selfsuite("label", file, "--sheet", file.with_name(name)).exit_code == 0
    return list(csv.DictReader(io.StringIO(file.with_name(name).read_text("utf-8-sig"))))


def hand_back(file, rows):
    """As a European spreadsheet saves it."""
    with file.with_name("filled.csv").open("w", encoding="utf-8-sig", newline="") as out:
        csv.writer(out, delimiter=";").writerows([["My labels"], [], map(str.upper, rows[0]), *map(dict.values, rows)])
    return selfsuite("label", file, "--read", file.with_name("filled.csv"))


def test_verdicts_at_the_terminal_are_kept_when_the_session_breaks_off(file):
    first = selfsuite("label", file, input="maybe\ny\ns\nNO\n", color=True)
    assert "2 attempts still need" in first.output
    assert "\x1b[2J" not in first.output and "\\x1b[2Jcleared" in first.output
    with pytest.raises(Waiting, match="2 of the 4"):
        labels_of(file)
    selfsuite("label", file, input="y\nn\n")
    assert list(labels_of(file).values()) == [True, True, False, False]
    assert selfsuite("run", file).exit_code == 0


def test_a_sheet_holds_whole_transcripts_as_text_and_is_never_overwritten(file):
    rows = sheet_rows(file)
    cells = [cell for row in rows for cell in row.values()]
    assert max(map(len, cells)) < 32_767 and "".join(cells).count("long ") == 8000
    assert not any(cell.startswith("=") or ";=" in cell for cell in cells)
    assert selfsuite("label", file, "--sheet", file.with_name("sheet.csv")).exit_code == 2


def test_a_sheet_comes_back_from_a_spreadsheet_and_can_be_corrected(file):
    rows = sheet_rows(file)
    answers = dict(zip((row["task"] for row in rows), ["YES", "no", "TRUE", "0"], strict=True))
    filled = [row | {"success": answers[row["task"]], "task": row["task"].lstrip("0")} for row in reversed(rows)]
    assert hand_back(file, filled).exit_code == 0
    assert labels_of(file) == dict(zip(answers, [True, False, True, False], strict=True))
    assert any(task.startswith("00") for task in answers)

    assert hand_back(file, [row | {"success": "1"} for row in rows[:2]]).exit_code == 0
    assert [row["success"] for row in sheet_rows(file, "again.csv")] == ["yes", "yes", "yes", "no"]


def test_unknown_doubled_and_missing_tasks_are_named_and_the_rest_is_kept(file):
    a, b, c, d = (row | {"success": "yes"} for row in sheet_rows(file))
    result = hand_back(file, [a, b, b, c | {"success": "perhaps"}, d | {"task": "zz", "attempt": "at-0"}])
    assert result.exit_code == 2
    for expected in (
        f"'{b['task']}' of w is there twice",
        "'perhaps'",
        "unknown task 'zz'",
        f"'{d['task']}' of w is m",
    ):
        assert expected in result.output
    assert [row["success"] for row in sheet_rows(file, "again.csv")] == ["yes", "", "", ""]


def test_a_changed_attempt_needs_a_new_label(file):
    rows = [row | {"success": "yes"} for row in sheet_rows(file)]
    hand_back(file, rows)
    write_logs(file.parent, (REPLIES | {"b": "Something else."}).items())
    assert "1 of the 4" in selfsuite("run", file).output
    assert "the attempt at 'b' has changed" in hand_back(file, rows).output


def test_there_is_nothing_to_label_before_a_run_or_without_an_arm_that_needs_it(file, tmp_path):
    shutil.rmtree(file.with_name("runs"))
    assert "`selfsuite run` first" in selfsuite("label", file).output
    assert "nothing here needs your labels" in selfsuite("label", write_experiment(tmp_path)).output


def test_a_sheet_is_not_written_under_a_name_that_a_spreadsheet_would_refuse(file):
    result = selfsuite("label", file, "--sheet", file.with_name("sheet.xlsx"))
    assert result.exit_code == 2 and "sheet.csv" in result.output and not file.with_name("sheet.xlsx").exists()
