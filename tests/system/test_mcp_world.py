import json

import psutil
import pytest

from selfsuite_dagster.agents.attempter import attempter_for
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.errors import BadInput, SelfsuiteError, Stop
from selfsuite_dagster.worlds.mcp.world import Options, load
from tests.support.endpoint import call
from tests.support.models import scripted_model
from tests.support.shop import write_files

pytest.importorskip("mcp", reason="needs the extra `mcp`")

SERVER = """
import os, sys
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from ledger import note

server = MCPServer("bank")

@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def look(account: str) -> dict:
    note("look")
    return {"pid": os.getpid(), "env": {k: v for k, v in os.environ.items() if k.endswith(("_KEY", "_SETUP"))}}

@server.tool()
def refund(account: str) -> str:
    note("refund")
    return "Refunded."

@server.tool()
def crash() -> str:
    print("out of disk", file=sys.stderr, flush=True)
    os._exit(1)

server.run()
"""
FILES = {
    "server.py": SERVER,
    "ledger.py": "def note(text):\n    with open('calls.txt', 'a') as file:\n        print(text, file=file)\n",
    "policy.md": "Refund once.",
    "tasks.jsonl": '{"id": "a", "instruction": "Refund me.", "setup": {"cash": 5}, "answer": "hidden"}',
    "calls.txt": "",
}
SETTINGS = WorldSettings(kind="mcp")


def bank(folder, files=FILES, **options):
    keys = {"command": "python server.py calls.txt", "policy": "policy.md", "tasks": "tasks.jsonl"} | options
    return load(Options(**keys), SETTINGS, write_files(folder, files))


@pytest.mark.anyio
async def test_each_attempt_has_its_own_server_which_sees_no_key_unasked(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-servers")
    monkeypatch.setenv("BANK_KEY", "asked-for")
    world, seen = bank(tmp_path, pass_env=["BANK_KEY"]), []
    for _ in range(2):
        with pytest.raises(Stop):  # Our own errors come out as they are, and the server still ends.
            async with world.open(world.tasks()[0]) as session:
                seen.append(json.loads((await session.call("look", {"account": "1"})).content))
                assert (await session.call("look", {})).error
                raise Stop
    assert seen[0]["env"] == {"BANK_KEY": "asked-for", "SELFSUITE_SETUP": '{"cash":5}'}
    assert seen[0]["pid"] != seen[1]["pid"]
    assert not any(psutil.pid_exists(each["pid"]) for each in seen)


@pytest.mark.anyio
async def test_a_refund_happens_once_and_only_read_only_tools_read_it_back(tmp_path):
    world = bank(tmp_path)
    model = scripted_model(lambda r: "Done." if r["messages"][-1]["role"] == "tool" else call("refund", account="1"))
    attempter, [task] = attempter_for(world, SETTINGS, model, tmp_path), world.tasks()
    attempt = await attempter.attempt(task, 0, "")
    assert attempt.read_back.status == "observed"
    assert not attempter.can_retry(task, [attempt])
    assert (tmp_path / "calls.txt").read_text().split() == ["refund", "look"]


@pytest.mark.anyio
async def test_a_server_that_dies_is_an_outage_and_not_the_agents_failure(tmp_path):
    world = bank(tmp_path)
    async with world.open(world.tasks()[0]) as session:
        with pytest.raises(SelfsuiteError, match=r"(?s)ended during a call of crash.*out of disk"):
            await session.call("crash", {})


def test_editing_the_servers_code_stales_the_world_but_its_data_does_not(tmp_path):
    before = bank(tmp_path).fingerprint
    assert bank(tmp_path, FILES | {"calls.txt": "refund"}).fingerprint == before
    assert bank(tmp_path, FILES | {"ledger.py": "note = print"}).fingerprint != before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"command": "python missing.py"}, "(?s)Starting the MCP server .* failed.*missing.py"),
        ({"command": "no-such-program"}, "there is no program"),
        ({"pass_env": ["NOT_SET_ANYWHERE"]}, "NOT_SET_ANYWHERE is not set"),
    ],
)
def test_a_server_that_cannot_start_is_bad_input(tmp_path, options, message):
    with pytest.raises(BadInput, match=message):
        bank(tmp_path, **options).materials()
