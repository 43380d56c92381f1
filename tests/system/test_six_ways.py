"""Each way in, as its guide gives it, from an installed wheel against a scripted endpoint."""

import csv
import json
from functools import partial

import pytest

from tests.support.endpoint import ScriptedEndpoint
from tests.support.shared import REPOSITORY
from tests.support.shop import any_project, copy_examples
from tests.support.wheel import installed  # noqa: F401

FILE = "experiment.yaml"


@pytest.fixture
def endpoint():
    with ScriptedEndpoint(any_project) as endpoint:
        yield endpoint


@pytest.fixture
def shell(installed, endpoint, tmp_path):  # noqa: F811
    """Gives a folder among the examples, and a way to run programs in it."""
    examples = copy_examples(tmp_path)

    def shell(name):
        (examples / name).mkdir(exist_ok=True)
        return examples / name, partial(installed.run, cwd=examples / name, OPENAI_BASE_URL=endpoint.base_url)

    return shell


def outcomes(run):
    query = "SELECT arm, count(*) AS tasks, sum(reward) AS solved FROM outcomes GROUP BY arm"
    rows = json.loads(run("selfsuite", "sql", FILE, query, "--json").stdout)
    return {row["arm"]: (row["tasks"], row["solved"]) for row in rows}


def test_the_starter_runs_as_it_stands(shell):
    _, run = shell("new")
    assert str(REPOSITORY) not in run("python", "-c", "import selfsuite_dagster as s; print(s.__file__)").stdout
    run("selfsuite", "init", ".")
    run("selfsuite", "run", FILE)
    assert {arm: tasks for arm, (tasks, _) in outcomes(run).items()} == {"plain": 9, "selfsuite": 9}


@pytest.mark.parametrize(("name", "tasks"), [("python_tools", 6), ("mcp", 4), ("logs", 6)])
def test_tools_a_server_and_logs(shell, name, tasks):
    _, run = shell(name)
    run("selfsuite", "run", FILE)
    plain, other = sorted(outcomes(run).items(), key=lambda arm: arm[0] != "plain")
    assert plain[1][0] == other[1][0] == tasks
    assert 0 < plain[1][1] < tasks  # The script always writes, which is right for some tasks only.


def test_own_agent(shell, endpoint):
    folder, run = shell("own_agent")
    text = (folder / FILE).read_text().replace("repeats: 3", "repeats: 1")
    (folder / FILE).write_text(
        text.replace("{name: simulated}", f"{{name: scripted, base_url: '{endpoint.base_url}'}}")
    )
    run("selfsuite", "run", FILE)
    assert {arm: tasks for arm, (tasks, _) in outcomes(run).items()} == {"plain": 6, "selfsuite": 6}
    assert any(request.get("tools") for request in endpoint.requests)


def test_labels(shell):
    folder, run = shell("labels")
    assert "selfsuite label" in run("selfsuite", "run", FILE, exit_code=3).stderr
    assert list(outcomes(run)) == ["plain"]
    run("selfsuite", "label", FILE, input="y\nn\nq\n")
    run("selfsuite", "label", FILE, "--sheet", "sheet.csv")
    rows = list(csv.DictReader((folder / "sheet.csv").read_text("utf-8-sig").splitlines(keepends=True)))
    with (folder / "sheet.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"success": row["success"] or "TRUE"} for row in rows)
    run("selfsuite", "label", FILE, "--read", "sheet.csv")
    run("selfsuite", "run", FILE)
    assert sorted(outcomes(run)) == ["calibrated", "plain"]


def test_export(shell):
    folder, run = shell("export")
    assert "not success rates" in run("selfsuite", "run", FILE).stdout
    run("selfsuite", "export", FILE)
    for _ in range(2):
        printed = run("python", "-X", "importtime", "serve.py")
        assert "the agent's reply: That is done." in printed.stdout
        imported = printed.stderr.split()
        assert "openai" in imported and "dagster" not in imported
    assert len((folder / "todo.txt").read_text().splitlines()) == 1
