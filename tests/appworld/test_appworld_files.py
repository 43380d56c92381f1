"""What needs no server: finding the installation, its tasks and fingerprints, and choosing what to read back."""

import json
import shutil

import pytest

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.errors import BadInput, SelfsuiteError
from selfsuite_dagster.worlds.appworld import truth
from selfsuite_dagster.worlds.appworld.read_back import Api, Call, reads_after
from selfsuite_dagster.worlds.appworld.world import Options, load

PERSON = {"first_name": "Ada", "last_name": "Quill", "email": "ada@example.com", "phone_number": "555"}
PACKAGES = "env/lib/python3.11/site-packages"


@pytest.fixture
def folder(tmp_path):
    files = {
        f"{PACKAGES}/appworld-0.1.3.post1.dist-info/METADATA": "",
        f"{PACKAGES}/appworld/apps/admin/models.py": "",
        "data/api_docs/standard/notes.json": "{}",
        "data/base_dbs/notes.db": "",
        "data/datasets/test_normal.txt": "\ufeffaaa_1\r\n\r\naaa_2:tagged\r\n",
    }
    for task in ("aaa_1", "aaa_2"):
        specs = {"instruction": "Tidy up.", "supervisor": PERSON, "datetime": "2023-05-18T12:00:00"}
        files[f"data/tasks/{task}/specs.json"] = json.dumps(specs)
        files[f"data/tasks/{task}/dbs/notes.jsonl"] = files[f"data/tasks/{task}/ground_truth/evaluation.py"] = ""
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def appworld(folder, **options):
    return load(Options(environment="env", root=".", **options), WorldSettings(kind="appworld"), folder)


def test_a_task_names_its_supervisor_and_its_scenario(folder):
    tasks = appworld(folder).tasks()
    assert [(task.id, task.cluster) for task in tasks] == [("aaa_1", "aaa"), ("aaa_2", "aaa")]
    assert tasks[0].instruction == "I am Ada Quill (ada@example.com, 555). Tidy up."


@pytest.mark.parametrize(
    ("edited", "changes"),
    [
        ("tasks/aaa_1/ground_truth/evaluation.py", ["truth"]),
        ("tasks/aaa_1/dbs/notes.jsonl", ["task", "truth"]),
        ("base_dbs/notes.db", ["world", "truth"]),
    ],
)
def test_an_edit_changes_only_the_fingerprints_that_rest_on_it(folder, edited, changes):
    def versions():
        world = appworld(folder)
        task, other = world.tasks()
        return {
            "world": world.fingerprint,
            "task": task,
            "other": other,
            "truth": truth.load(world).fingerprint(task.id),
        }

    before = versions()
    (folder / "data" / edited).write_text("edited")
    assert [name for name, version in versions().items() if version != before[name]] == changes


@pytest.mark.parametrize(
    ("removed", "message"),
    [
        ("env", "no Python environment with the appworld package"),
        (f"{PACKAGES}/appworld/apps", "appworld install"),
        ("data/base_dbs", "base_dbs is missing. Run `appworld download data`"),
        ("data/tasks/aaa_2", "test_normal.txt lists 'aaa_2', which is no task"),
        ("data/tasks/aaa_2/ground_truth", "evaluation.py is missing"),
    ],
)
def test_a_missing_part_is_named(folder, removed, message):
    shutil.rmtree(folder / removed)
    with pytest.raises(BadInput, match=message):
        truth.load(appworld(folder))


def test_a_wrong_dataset_or_broken_specs_are_named(folder):
    with pytest.raises(BadInput, match=r"no dataset 'normal' .* It has: test_normal"):
        appworld(folder, dataset="normal")
    (folder / "data/tasks/aaa_1/specs.json").write_text("{}")
    with pytest.raises(BadInput, match=r"aaa_1/specs\.json: instruction: Field required"):
        appworld(folder)


@pytest.mark.anyio
async def test_a_server_that_cannot_start_is_an_outage_with_its_last_words(folder):
    python = folder / "env/bin/python"
    python.parent.mkdir()
    python.write_text("#!/bin/sh\necho 'No module named uvicorn' >&2\n")
    python.chmod(0o755)
    world = appworld(folder)
    with pytest.raises(SelfsuiteError, match="No module named uvicorn"):
        async with world.open(world.tasks()[0]):
            pass


def documented(app, **apis):
    docs = {}
    for name, line in apis.items():
        method, path, *parameters = line.split()
        parameters = [{"name": each.rstrip("?"), "required": not each.endswith("?")} for each in parameters]
        docs[name] = Api(app_name=app, api_name=name, method=method, path=f"/{app}{path}", parameters=parameters)
    return {app: docs}


DOCS = documented("supervisor", show_active_task="GET /task") | documented(
    "zoo",
    login="POST /auth",
    adopt="POST /cats access_token",
    feed_all="PUT /cats/food access_token",
    cats="GET /cats access_token page_limit? name?",
    cat="GET /cats/{cat_id} cat_id access_token",
    download_photo="GET /cats/{cat_id}/photo cat_id access_token",
    dogs="GET /dogs access_token",
    walk="POST /dogs_to_park access_token",
    sweep="POST /paths access_token",
)


def read_after(*calls):
    made = [Call(app="zoo", api=api, values={"access_token": "T", **values}) for api, values in calls]
    (task, *reads), unshown = reads_after(made, DOCS)
    assert str(task) == "apis.supervisor.show_active_task()"
    return reads, unshown


def test_a_written_record_is_read_once_and_its_token_is_not_shown():
    [read], _ = read_after(("adopt", {"cat_id": 7, "name": "Tom"}), ("adopt", {"sent_cat_id": 7}))
    assert str(read) == "apis.zoo.cat(cat_id=7)"
    assert read.request() == {"path": "/zoo/cats/7", "query": {"access_token": "T"}}


@pytest.mark.parametrize(("write", "listing"), [("feed_all", "cats(page_limit=20)"), ("walk", "dogs()")])
def test_a_write_that_names_no_record_is_read_through_a_listing(write, listing):
    [read], _ = read_after((write, {"name": "Tom"}))
    assert str(read) == f"apis.zoo.{listing}"


def test_reads_and_logins_touch_nothing_and_a_write_that_cannot_be_read_is_named():
    assert read_after(("dogs", {}), ("login", {}), ("sweep", {})) == ([], ["apis.zoo.sweep"])
