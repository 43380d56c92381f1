"""Tasks of our own on the real AppWorld server, and a scripted agent for them.

world = appworld_settings(dataset="test_challenge")       # an entry of an experiment's `worlds`
ScriptedEndpoint(lambda request: agent_turn(request) or other_roles(request))
"""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock

from selfsuite_dagster.records.base import digest
from tests.support.endpoint import call

BUILDER = Path(__file__).with_name("appworld_data.py")
TASKS_PER_DATASET = 24
NOTES = {"Groceries": "oats", "Books": "Emma"}
LOG_IN = """
password = apis.supervisor.show_account_passwords()[0]["password"]
email = apis.supervisor.show_profile()["email"]
token = apis.simple_note.login(username=email, password=password)["access_token"]
"""


def own_task(dataset, number):
    """In turn: write a note, count the notes, delete a note. Each is a scenario of its own."""
    task = {"id": f"{dataset[5:8]}{number:04}_1", "answer": None}
    title = f"Plan {number}"
    if number % 3 == 0:
        instruction = f"Write a note titled '{title}' that says 'call Bo'."
        before, after = NOTES, NOTES | {title: "call Bo"}
    elif number % 3 == 1:
        instruction = f"How many notes do I have, counting '{title}'?"
        before = after = NOTES | {title: "rest"}
        task["answer"] = len(before)
    else:
        instruction = f"Delete my note titled '{title}'."
        before, after = NOTES | {title: "rest"}, NOTES
    return task | {"instruction": instruction, "notes_before": before, "notes_after": after}


def solution(instruction):
    """The pieces of code that do one of these tasks."""
    title = re.search(r"'(Plan \d+)'", instruction)[1]
    notes = "apis.simple_note.search_notes(access_token=token, page_limit=20)"
    if "How many" in instruction:
        return [LOG_IN, f"count = len({notes})", "apis.supervisor.complete_task(answer=count)"]
    if "Write a note" in instruction:
        work = f"apis.simple_note.create_note(title={title!r}, content='call Bo', access_token=token)"
    else:
        found = f"next(note['note_id'] for note in {notes} if note['title'] == {title!r})"
        work = f"apis.simple_note.delete_note(note_id={found}, access_token=token)"
    return [LOG_IN, f"print({work})", "apis.supervisor.complete_task()"]


def agent_turn(request):
    """The agent's next call, or None for another role's request. It skips the work on every fourth task."""
    if [tool["function"]["name"] for tool in request.get("tools") or ()] != ["run_code"]:
        return None
    instruction = next(message["content"] for message in request["messages"] if message["role"] == "user")
    lazy = int(re.search(r"'Plan (\d+)'", instruction)[1]) % 4 == 3
    pieces = [LOG_IN, "apis.supervisor.complete_task()"] if lazy else solution(instruction)
    return call("run_code", code=pieces[sum(message["role"] == "tool" for message in request["messages"])])


def appworld_settings(**settings):
    """Skips the test where AppWorld is not installed."""
    environment = os.environ.get("APPWORLD_ENVIRONMENT")
    if not environment:
        pytest.skip("needs APPWORLD_ENVIRONMENT: see .ci/services/appworld.sh")
    return {"kind": "appworld", "environment": environment, "root": str(built_root(environment)), **settings}


def built_root(environment):
    """Built once and kept outside the checkout, since AppWorld's licence forbids publishing its API docs."""
    datasets = ("test_normal", "test_challenge")
    tasks = {name: [own_task(name, number) for number in range(TASKS_PER_DATASET)] for name in datasets}
    root = Path(environment) / f"root-{digest(tasks, BUILDER.read_text())}"
    with FileLock(root.with_suffix(".lock")):
        if not root.exists():
            partial = tempfile.mkdtemp(dir=environment)
            command = [Path(environment) / "bin/python", "-P", BUILDER, partial, json.dumps(tasks)]
            subprocess.run(command, cwd=partial, env={"HOME": partial}, check=True, stdout=subprocess.DEVNULL)
            Path(partial).rename(root)
    return root
