"""The real AppWorld server, on tasks of our own."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import aiohttp
import psutil
import pytest

from selfsuite_dagster.agents.attempter import attempter_for
from selfsuite_dagster.agents.scene import guarded
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.worlds.appworld import truth
from selfsuite_dagster.worlds.appworld.world import Options, load
from tests.support.appworld import LOG_IN, agent_turn, appworld_settings, solution
from tests.support.models import scripted_model
from tests.support.shared import REPOSITORY

pytestmark = pytest.mark.anyio
STRAY_WRITE = "apis.simple_note.update_note(note_id=1, content='rye', access_token=token)"


def appworld(**keys):
    settings = WorldSettings(**appworld_settings(**keys))
    return load(Options(**settings.model_extra), settings, Path())


@pytest.fixture(scope="module")
async def world():
    world = appworld(servers=2, tool_timeout_seconds=4)
    dotenv = Path(appworld_settings()["environment"]) / ".env"
    dotenv.write_text("CANARY_FROM_DOTENV=1\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CANARY_API_KEY", "1")
        yield world
    await world.close()
    dotenv.unlink()


async def run(session, *pieces):
    return [await session.call("run_code", {"code": code}) for code in pieces][-1]


async def reward(world, task, end_state):
    attempt = Attempt(task=task.id, request="", messages=(), ending="agent_stop", end_state=end_state)
    return await truth.load(world).reward(attempt, None)


async def test_the_agent_is_scored_from_its_stored_attempts(world):
    agent = attempter_for(world, WorldSettings(kind="appworld"), scripted_model(agent_turn), Path())
    attempts = await asyncio.gather(*(agent.attempt(task, n, "") for n in range(2) for task in world.tasks()[:4]))

    stored = [Attempt.model_validate_json(attempt.model_dump_json()) for attempt in attempts]
    assert [await truth.load(world).reward(attempt, None) for attempt in stored] == [1, 1, 1, 0] * 2
    assert stored[:4] == stored[4:]
    assert {attempt.ending for attempt in stored} == {"agent_stop"}
    written, counted, deleted, skipped = (attempt.read_back.text for attempt in stored[:4])
    assert '"content": "call Bo"' in written and '"answer": 3' in counted and "does not exist" in deleted
    assert "simple_note" not in skipped


@pytest.mark.parametrize(("extra", "expected"), [("pass", 1), (STRAY_WRITE, 0)])
async def test_our_offline_score_is_appworlds_live_one(world, extra, expected):
    task = world.tasks()[0]
    *work, finish = solution(task.instruction)
    async with world.open(task) as session:
        await run(session, *work, extra, finish)
        end_state = await session.end_state()
    async with world.scorers.borrow() as server:
        server.stage(task.id, "dbs", "ground_truth")
        await server.post("initialize", task_id=task.id)
        for code in (*work, extra, finish):
            await server.post("execute", task_id=task.id, code=code)
        live = await server.post("evaluate", task_id=task.id, suppress_errors=True)
    assert await reward(world, task, end_state) == live["success"] == expected


async def test_the_read_back_changes_nothing_and_ignores_the_agents_names(world):
    task = world.tasks()[0]
    async with world.open(task) as session:
        await run(session, LOG_IN, STRAY_WRITE, "apis = requester = print = json = None")
        before = await session.end_state()
        text = await session.read_back([])
        assert '"content": "rye"' in text and "token" not in text
        assert await session.read_back([]) == text
        assert await session.end_state() == before
    async with world.open(task) as session:
        assert "NameError" in (await run(session, "print(token)")).content
        assert (
            "oats"
            in (await run(session, LOG_IN, "print(apis.simple_note.show_note(note_id=1, access_token=token))")).content
        )


async def test_bad_code_is_a_tool_error_and_the_attempt_goes_on(world):
    async with world.open(world.tasks()[0]) as session:
        await run(session, "kept = 5")
        for code, cause in [
            ("1 / 0", "ZeroDivision"),
            ("def", "Syntax"),
            ("while True: pass", "timed out"),
            (7, "string"),
        ]:
            result = await run(session, code)
            assert result.error and cause in result.content and not result.ends_attempt
        assert (await run(session, "print('x' * 30_000)")).content.endswith("[10001 more characters left out]")
        assert (await run(session, "print(kept)")).content == "5\n"


async def test_the_server_holds_no_key_and_no_ground_truth_and_is_hidden_on_loopback(world):
    async with world.open(world.tasks()[0]) as session:
        names = await run(session, "import os; print(list(os.environ))")
        assert "APPWORLD_ROOT" in names.content and "CANARY" not in names.content
        for server in filter(lambda each: each.watcher, world.interpreters.servers):
            [process] = psutil.Process(server.watcher.pid).children()
            assert not any("ground_truth" in folders for _, folders, _ in os.walk(process.cwd()))
            assert {each.laddr.ip for each in process.net_connections()} == {"127.0.0.1"}
            async with aiohttp.request("POST", server.url.rpartition("/")[0] + "/execute") as reply:
                assert reply.status == 404


async def test_an_attempt_survives_a_server_that_dies_and_one_that_hangs(world):
    task = world.tasks()[0]
    log_in, work, finish = solution(task.instruction)
    async with world.open(task) as session:
        await run(session, log_in)
        psutil.Process(int((await run(session, "import os; print(os.getpid())")).content)).kill()
        assert "crashed" in (await run(session, STRAY_WRITE)).content
        await run(session, work)
        assert (await guarded(session.call, 1)("run_code", {"code": f"{STRAY_WRITE}; sum(range(10**12))"})).unknown
        assert (await run(session, finish)).ends_attempt
        assert await reward(world, task, await session.end_state()) == 1


async def test_closing_stops_every_server_and_removes_its_folder(world):
    async with world.open(world.tasks()[0]):
        pass
    watchers = [psutil.Process(server.watcher.pid) for server in world.interpreters.servers if server.watcher]
    processes, roots = [*watchers, *(each.children()[0] for each in watchers)], [each.cwd() for each in watchers]
    await world.close()
    assert not any(process.is_running() for process in processes)
    assert not any(map(os.path.exists, roots))


def test_a_busy_server_ends_when_our_process_is_killed():
    code = """
import asyncio, json, pathlib, sys
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.worlds.appworld.world import Options, load

async def main(settings):
    world = load(Options(**settings.model_extra), settings, pathlib.Path())
    async with world.open(world.tasks()[0]) as session:
        asyncio.get_running_loop().call_later(0.5, lambda: print("busy", flush=True))
        await session.call("run_code", {"code": "sum(range(10**12))"})

asyncio.run(main(WorldSettings(**json.loads(sys.argv[1]))))
"""
    command = [sys.executable, "-c", code, json.dumps(appworld_settings(dataset="test_challenge"))]
    with subprocess.Popen(command, cwd=REPOSITORY, stdout=subprocess.PIPE) as ours:
        assert ours.stdout.readline() == b"busy\n"
        watcher, server = psutil.Process(ours.pid).children(recursive=True)
        root = server.cwd()
        ours.kill()
    psutil.wait_procs([watcher, server], timeout=5)
    assert not server.is_running() and not Path(root).exists()
    assert not watcher.is_running() or watcher.status() == psutil.STATUS_ZOMBIE
