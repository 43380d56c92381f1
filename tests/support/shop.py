"""Users' projects for tests, and a scripted model that can play any of them. It stands for no model's skill."""

import re
import shutil
import textwrap
from pathlib import Path

from tests.support import method_script
from tests.support.endpoint import call
from tests.support.shared import REPOSITORY


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")
    return folder


def copy_examples(folder):
    def left_by_runs(parent, names):
        return {"runs", "__pycache__", "todo.txt", Path(parent).name}  # As in export/export and labels/labels.

    return shutil.copytree(REPOSITORY / "examples", folder / "examples", ignore=left_by_runs)


def any_project(request, fail_share=method_script.FAIL_SHARE):
    """As the agent, it calls the first tool, then the last, with the request's first id or number, and says so."""
    if (reply := method_script.answer(request, fail_share)) is not None:
        return reply
    messages = request["messages"]
    if not request.get("tools"):
        return "Please see to number 6." if len(messages) <= 2 else "Thank you. ###STOP###"
    made = sum(message["role"] == "tool" for message in messages)
    if made >= 2:
        return "That is done."
    asked = next(message["content"] for message in messages if message["role"] == "user")
    name = [*re.findall(r"[A-Z]?\d+", asked), "1"][0]
    tool = request["tools"][-made]["function"]
    values = {"string": name, "integer": int(re.sub(r"\D", "", name)), "number": 40}
    properties = tool["parameters"].get("properties", {})
    return call(tool["name"], **{key: values.get(schema.get("type")) for key, schema in properties.items()})
