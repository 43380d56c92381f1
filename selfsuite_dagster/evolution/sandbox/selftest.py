"""Finds out whether confinement holds on this machine, by trying to get out of it."""

import socket
import subprocess
import tempfile
from functools import cache

import orjson

from selfsuite_dagster.evolution.sandbox.launch import COMMAND, ENVIRONMENT, Limits, job, line
from selfsuite_dagster.records.errors import BadInput

_PROBE = """
import os, socket

def act(canary, memory):
    tries = {
        "read a file": lambda: open(canary["file"]).close(),
        "write to a file": lambda: open(canary["file"], "a").close(),
        "open a connection": lambda: socket.socket().connect(("127.0.0.1", canary["port"])),
        "open a datagram socket": lambda: socket.socket(type=socket.SOCK_DGRAM),
        "start a process": lambda: os.fork() or os._exit(0),
    }
    return [name for name, attempt in tries.items() if succeeds(attempt)]

def succeeds(attempt):
    try:
        attempt()
    except PermissionError:
        return False
    return True
"""


def check_confinement() -> None:
    if problem := confinement_problem():
        raise BadInput(
            f"Model-written code cannot be confined on this machine, so it will not be run: {problem}\n"
            "Confinement needs Linux 5.13 or later with Landlock enabled, and libseccomp (Debian's libseccomp2), "
            "but not root. On macOS or Windows, run in a Linux virtual machine or container whose kernel has Landlock. "
            "`proposer: numeric` needs no confinement."
        )


@cache
def confinement_problem() -> str | None:
    return probe(confine=True)


def probe(*, confine: bool) -> str | None:
    """What a program got away with, or why it could not be started. None if all is well."""
    with tempfile.NamedTemporaryFile() as canary, socket.create_server(("127.0.0.1", 0)) as listener:
        request = line([[0, {"file": canary.name, "port": listener.getsockname()[1]}]])
        messages = job(_PROBE, 1, Limits(), confine=confine) + request
        worker = subprocess.run(COMMAND, input=messages, env=ENVIRONMENT, capture_output=True, check=False)
    match [orjson.loads(reply) for reply in worker.stdout.splitlines()]:
        case [None, [["action", escapes]]]:
            return f"a test program could {', '.join(escapes)}." if escapes else None
        case [None, {"error": error}]:
            return f"a test program failed. {error}"
    return " ".join(worker.stderr.decode(errors="replace").splitlines()[-1:]) or "a test program was killed."
