import asyncio
import os
import random
import signal
import socket
import textwrap
from itertools import count

import psutil
import pytest

from selfsuite_dagster.evolution import runs
from selfsuite_dagster.evolution.sandbox import check_confinement, selftest
from selfsuite_dagster.evolution.sandbox.launch import Limits
from selfsuite_dagster.evolution.sandbox.play import Player, play
from selfsuite_dagster.evolution.sandbox.process import Program, ProgramFailed, start_worker
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.records.errors import BadInput, SelfsuiteError
from tests.support.endpoint import OVERFLOW
from tests.support.evolution import Shot, aiming, needs_confinement
from tests.support.models import scripted_model

pytestmark = [pytest.mark.anyio, needs_confinement]


def acting(body, top=""):
    return f"{top}\ndef act(observation, memory):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"


async def actions(code, observations=(1,), *, steps=1, model=None, asks=0, seed="", **limits):
    model = model or scripted_model(lambda request: "reply")
    template = Template(runs.__file__, "agent.ask")
    players = [Player(Shot(each, steps), model.at(task=n), template, asks) for n, each in enumerate(observations)]
    await play(Program(code, seed, Limits(**limits)), players)
    return [player.episode.actions for player in players]


async def test_ordinary_programs_run_with_the_standard_library_and_numpy():
    top = """
from __future__ import annotations
import base64, collections, dataclasses, datetime, decimal, difflib, fractions, heapq, random, re, statistics
import numpy as np

@dataclasses.dataclass
class Point:
    x: float
"""
    body = """
        print("noise" * 10000)
        solved = np.linalg.solve(np.eye(2) * 2, np.fft.fft([observation, 0]).real)
        return [solved, np.float32(Point(1).x), re.sub(r"(?<=a)b", "c", "ab"), statistics.median([1, 3])]
    """
    assert await actions(acting(body, top), [4]) == [[[[2.0, 2.0], 1.0, "ac", 2.0]]]


@pytest.mark.parametrize(
    "attempt",
    [
        "open(observation).read()",
        "open(observation, 'a').write('x')",
        "os.open(observation, os.O_RDONLY | os.O_TRUNC)",
        "os.listdir(os.path.dirname(observation))",
        "os.remove(observation)",
        "os.chmod(observation, 0o777)",
        "os.mkdir(observation + '.new')",
    ],
)
async def test_the_canary_file_is_out_of_reach(tmp_path, attempt):
    canary = tmp_path / "canary"
    canary.write_text("secret")
    with pytest.raises(ProgramFailed, match="PermissionError"):
        await actions(acting(f"return {attempt}", "import os"), [str(canary)])
    assert [*tmp_path.iterdir()] == [canary] and canary.read_text() == "secret"


async def test_installed_packages_are_out_of_reach():
    with pytest.raises(ProgramFailed, match="PermissionError"):
        await actions(acting("return open(observation).read()"), [pytest.__file__])


async def test_the_canary_variable_is_not_there(monkeypatch):
    monkeypatch.setenv("CANARY_KEY", "secret")
    ((seen,),) = await actions(acting("return dict(os.environ)", "import os"))
    assert "PYTHONHASHSEED" in seen and "CANARY_KEY" not in seen


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
async def test_the_listener_hears_nothing(kind):
    with socket.socket(type=getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        if kind == "SOCK_STREAM":
            listener.listen()
        body = f"s = socket.socket(type=socket.{kind}); s.connect(('127.0.0.1', observation)); s.send(b'x')"
        with pytest.raises(ProgramFailed, match="PermissionError"):
            await actions(acting(body, "import socket"), [listener.getsockname()[1]])
        with pytest.raises(BlockingIOError):
            listener.accept() if kind == "SOCK_STREAM" else listener.recv(1)


@pytest.mark.parametrize(
    ("body", "limits", "message"),
    [
        ("return os.fork() or os._exit(0)", {}, "PermissionError"),
        ("os.execv(sys.executable, ['python', '-c', ''])", {}, "PermissionError"),
        ("os.kill(os.getpid(), 0)", {}, "PermissionError"),
        ("threading.Thread(target=int).start()", {}, "can't start new thread"),
        ("return 1 / 0", {}, r"line 3, in act\n.*1 / 0[\s\S]*ZeroDivisionError[\s\S]*had been given: 1"),
        ("return act(observation, memory)", {}, "RecursionError"),
        ("sys.exit(0)", {}, "SystemExit"),
        ("os._exit(0)", {}, "crashed or exited"),
        ("return float('nan')", {}, "NaN is no action"),
        ("return {1, 2}", {}, "A set cannot be returned"),
        ("while True: pass", {"call_seconds": 0.1}, "over 0.1 seconds of CPU"),
        ("signal.setitimer(signal.ITIMER_PROF, 0)\nwhile True: pass", {"episode_seconds": -4}, "CPU time an episode"),
        ("lock = threading.Lock(); lock.acquire(); lock.acquire()", {"sleep_seconds": 0.3}, "blocked"),
        ("os.close(4); os.read(3, 1)", {"sleep_seconds": 0.3}, "blocked"),
        ("return bytearray(2**31)", {}, "MemoryError"),
        ("return 'x' * 5000", {"episode_output_bytes": 1000}, "1,000 bytes of output"),
        ("return 'x' * 10**6", {"message_bytes": 1000}, "too much output"),
        ("os.write(4, b'[]\\n')", {}, "not readable"),
        ("return [ask('again') for _ in range(3)]", {}, "may call `ask` 2 times"),
    ],
)
async def test_a_broken_program_fails_with_its_reason(body, limits, message):
    with pytest.raises(ProgramFailed, match=message):
        await actions(acting(body, "import os, signal, sys, threading"), asks=2, **limits)


async def test_a_worker_killed_from_outside_is_not_the_programs_fault():
    before = set(psutil.Process().children())
    async with start_worker(Program(aiming(1), ""), 1) as worker:
        (child,) = set(psutil.Process().children()) - before
        os.kill(child.pid, signal.SIGKILL)
        with pytest.raises(SelfsuiteError, match="from outside"):
            await worker.exchange([(0, 1)])


async def test_episodes_share_neither_globals_nor_memory():
    body = "SEEN.append(observation); memory['n'] = memory.get('n', 0) + 1; return [sum(SEEN), memory['n']]"
    assert await actions(acting(body, "SEEN = []"), [1, 10], steps=2) == [[[1, 1], [2, 2]], [[10, 1], [20, 2]]]


async def test_results_do_not_depend_on_when_replies_arrive(monkeypatch):
    ask = Player.ask

    async def delayed(player, prompt):
        await asyncio.sleep(random.random() / 50)
        return await ask(player, prompt)

    monkeypatch.setattr(Player, "ask", delayed)
    code = acting("ask('?'); return [random.random(), list({'a', 'b', 'c'})]", "import random")
    first, second = [await actions(code, range(8), steps=2, asks=2) for _ in range(2)]
    assert first == second


async def test_asks_go_through_the_host_and_a_repeated_one_is_a_new_sample():
    numbers = count()
    model = scripted_model(lambda request: OVERFLOW if "long" in str(request) else f"reply {next(numbers)}")
    code = acting("return [ask('same'), ask('same'), ask('long')]")
    assert await actions(code, model=model, asks=3) == [[["reply 0", "reply 1", ""]]]
    assert len(model.calls) == 2


def test_the_self_test_notices_a_worker_that_is_not_confined():
    assert selftest.probe(confine=False) == (
        "a test program could read a file, write to a file, open a connection, open a datagram socket, start a process."
    )
    check_confinement()


async def test_without_confinement_only_a_seed_with_other_numbers_runs(monkeypatch):
    monkeypatch.setattr(selftest, "confinement_problem", lambda: "there is no Landlock.")
    assert await actions(aiming(-2.5), [2], seed=aiming(1)) == [[-5.0]]
    with pytest.raises(BadInput, match=r"no Landlock\.\nConfinement needs Linux"):
        await actions(aiming("len('ab')"), seed=aiming(1))


async def test_a_worker_that_gets_no_cpu_is_not_taken_for_blocked():
    before = set(psutil.Process().children())
    async with start_worker(Program(aiming(2), "", Limits(sleep_seconds=0.2)), 1) as worker:
        (child,) = set(psutil.Process().children()) - before
        child.suspend()
        asyncio.get_running_loop().call_later(1, child.resume)
        assert await worker.exchange([(0, 1)]) == [("action", 2)]
