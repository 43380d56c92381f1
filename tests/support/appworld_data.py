"""Builds an AppWorld root with tasks of our own. Run by AppWorld's Python: appworld_data.py ROOT TASKS_JSON."""

import json
import os
import sys
from pathlib import Path

os.environ["APPWORLD_ROOT"] = sys.argv[1]

from appworld.apps import get_all_apps
from appworld.apps.api_lib import set_local_date_and_time
from appworld.collections.api_docs import ApiDocCollection
from appworld.collections.models import ModelCollection
from appworld.common.constants import DB_VERSION
from appworld.common.datetime import DateTime

DATA = Path(sys.argv[1]) / "data"
NOW = "2023-05-18T12:00:00"
PERSON = {"first_name": "Ada", "last_name": "Quill", "email": "ada@example.com", "phone_number": "5550100123"}
PASSWORD = "inkwell7"
REQUIREMENTS = ["the answer is the expected one", "notes alone have changed", "the notes end as they should"]
EVALUATION = f"""
def evaluate(test, public_data, private_data, main_user, models, ground_truth_answer):
    with test({REQUIREMENTS[0]!r}):
        task = models.end.supervisor.Task.all()[0]
        test.case(task.status, "==", "success")
        if ground_truth_answer is not None:
            test.answer(task.answer, ground_truth_answer)
    with test({REQUIREMENTS[1]!r}):
        test.case(sorted(models.changed_model_names()), "==", list(private_data.changed))
    with test({REQUIREMENTS[2]!r}):
        notes = {{note.title: note.content for note in models.end.simple_note.Note.all()}}
        test.case(notes, "==", dict(private_data.notes))
"""


def write_task(task):
    folder = DATA / "tasks" / task["id"]
    models = ModelCollection.load(f":memory:{task['id']}", str(DATA / "base_dbs"), load_apps=get_all_apps())
    models.admin.MainUser.create(**PERSON, birthday="1990-01-01").save()
    models.supervisor.Supervisor.create(**PERSON, birthday="1990-01-01").save()
    models.supervisor.Task.create(supervisor_id=1, instruction=task["instruction"]).save()
    models.supervisor.AccountPassword.create(supervisor_id=1, account_name="simple_note", password=PASSWORD).save()
    account = {key: PERSON[key] for key in ("first_name", "last_name", "email")}
    models.simple_note.User.create(**account, password=PASSWORD, verified=True).save()
    for title, content in task["notes_before"].items():
        models.simple_note.Note.create(user_id=1, title=title, content=content).save()
    models.save(str(folder / "dbs"), format="changes")

    changed = ["simple_note.Note"] if task["notes_after"] != task["notes_before"] else []
    files = {
        "specs": {"instruction": task["instruction"], "supervisor": PERSON, "datetime": NOW, "db_version": DB_VERSION},
        "ground_truth/answer": task["answer"],
        "ground_truth/public_data": {},
        "ground_truth/private_data": {"notes": task["notes_after"], "changed": changed},
        "ground_truth/metadata": {"mode": "minimal", "difficulty": 1, "num_apps": 1, "num_solution_code_lines": 3},
        "ground_truth/test_data": [{"requirement": each, "label": "no_op_fail"} for each in REQUIREMENTS],
    }
    (folder / "ground_truth").mkdir()
    (folder / "ground_truth/evaluation.py").write_text(EVALUATION)
    for name, value in files.items():
        (folder / f"{name}.json").write_text(json.dumps(value))


def main():
    for name in ("base_dbs", "datasets"):
        (DATA / name).mkdir(parents=True)
    ModelCollection.load(str(DATA / "base_dbs"), load_apps=get_all_apps(), create_db=True)
    ApiDocCollection.build().save()
    set_local_date_and_time(DateTime.fromisoformat(NOW))
    for dataset, tasks in json.loads(sys.argv[2]).items():
        (DATA / "datasets" / f"{dataset}.txt").write_text("".join(f"{task['id']}\n" for task in tasks))
        for task in tasks:
            write_task(task)


main()
