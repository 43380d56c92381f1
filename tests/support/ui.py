import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

PATIENCE_SECONDS = 180


@contextmanager
def served(file):
    """`selfsuite ui` on a free port, checked to listen on loopback alone."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = [sys.executable, "-m", "selfsuite_dagster", "ui", str(file), "--port", str(port)]
    server = psutil.Popen(command, cwd=file.parent, stdin=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (listening := listeners(server)) or port not in listening.values():
            assert server.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.2)
        assert {address for address, _ in listening} == {"127.0.0.1"}
        yield f"http://127.0.0.1:{port}"
    finally:
        family = [server, *server.children(recursive=True)]
        for process in family:
            process.kill()
        psutil.wait_procs(family, timeout=10)


def listeners(server):
    pids = {process.pid for process in server.children(recursive=True)}
    sockets = (each for each in psutil.net_connections("tcp") if each.pid in pids and each.status == "LISTEN")
    return {each.laddr: each.laddr.port for each in sockets}
