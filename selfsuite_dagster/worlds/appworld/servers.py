"""A pool of AppWorld's servers. Each holds one task at a time, and none outlives this process."""

import asyncio
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from selfsuite_dagster.records.errors import SelfsuiteError
from selfsuite_dagster.worlds.appworld.installation import Installation

EXPERIMENT = "selfsuite"
LONGEST_WAIT_SECONDS = 600


class ServerLost(SelfsuiteError):
    """A server died, hung or failed inside."""


class Server:
    """One server on loopback, in a temporary AppWorld root of its own. It can be stopped and started again."""

    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self.watcher: subprocess.Popen[bytes] | None = None

    def _start(self) -> None:
        self._root = Path(tempfile.mkdtemp(prefix="selfsuite-appworld-"))
        (self._root / "data").mkdir()
        for shared in ("api_docs", "base_dbs"):
            (self._root / "data" / shared).symlink_to(self._installation.data / shared)
        secret = secrets.token_hex(16)
        # Requests wait in the socket's queue until the server is up, and fail at once if it dies.
        with socket.create_server(("127.0.0.1", 0)) as listener, (self._root / "log").open("wb") as log:
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}"
            self.watcher = subprocess.Popen(
                [self._installation.python, "-P", Path(__file__).with_name("serve.py"), str(listener.fileno())],
                cwd=self._root,
                env={"HOME": str(self._root), "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "SECRET_PATH": secret},
                pass_fds=[listener.fileno()],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C must not end the watcher before it has cleaned up
            )

    def stage(self, task: str, *parts: str) -> None:
        """Start if need be, and leave only these parts of this one task in the server's root."""
        if self.watcher is None:
            self._start()
        for stale in ("data/tasks", "experiments"):
            shutil.rmtree(self._root / stale, ignore_errors=True)
        source, copy = self._installation.folder_of(task), self._root / "data/tasks" / task
        for part in parts:
            shutil.copytree(source / part, copy / part, copy_function=shutil.copyfile)
        shutil.copyfile(source / "specs.json", copy / "specs.json")

    def changed_files(self, task: str) -> dict[str, Any]:
        """The saved databases, as logs of changes, less those that are still as the task gave them."""
        given = _texts(self._installation.folder_of(task) / "dbs")
        return {name: text for name, text in _texts(self._saved(task)).items() if text != given.get(name)}

    def restore(self, task: str, changed_files: Mapping[str, str]) -> None:
        """Put the saved databases back as an attempt left them."""
        self._saved(task).mkdir(parents=True)
        for name, text in {**_texts(self._installation.folder_of(task) / "dbs"), **changed_files}.items():
            (self._saved(task) / Path(name).name).write_text(text, encoding="utf-8")

    async def post(self, route: str, **body: object) -> Any:
        import aiohttp

        patience = aiohttp.ClientTimeout(total=LONGEST_WAIT_SECONDS)
        try:
            async with aiohttp.request("POST", f"{self.url}/{route}", json=body, timeout=patience) as reply:
                if reply.ok:
                    return (await reply.json())["output"]
                cause = f"status {reply.status}"
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = type(error).__name__
        log = (self._root / "log").read_text(encoding="utf-8", errors="replace")
        raise ServerLost(f"AppWorld's server failed on /{route} ({cause}). Its last words:\n{log[-1000:]}")

    async def stop(self) -> None:
        watcher, self.watcher = self.watcher, None
        if watcher and watcher.stdin:
            watcher.stdin.close()
            await asyncio.to_thread(watcher.wait)
            shutil.rmtree(self._root, ignore_errors=True)  # a watcher that never started has left it

    def _saved(self, task: str) -> Path:
        """Where AppWorld saves the databases after each piece of code, and where it looks to score them."""
        return self._root / "experiments/outputs" / EXPERIMENT / "tasks" / task / "dbs"


class Pool:
    """Lends its servers in turn. The one that was used last goes first, so no more start than are needed."""

    def __init__(self, installation: Installation, size: int) -> None:
        self.servers = [Server(installation) for _ in range(size)]
        self._reset()

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[Server]:
        idle = self._idle
        server = await idle.get()
        try:
            yield server
        except BaseException:
            await server.stop()
            raise
        finally:
            idle.put_nowait(server)

    async def close(self) -> None:
        await asyncio.gather(*(server.stop() for server in self.servers))
        self._reset()  # the next use may be on another event loop

    def _reset(self) -> None:
        self._idle = asyncio.LifoQueue[Server]()
        for server in self.servers:
            self._idle.put_nowait(server)


def _texts(folder: Path) -> dict[str, str]:
    return {file.name: file.read_text(encoding="utf-8") for file in sorted(folder.glob("*.json*"))}
