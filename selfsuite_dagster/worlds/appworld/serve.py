"""Runs AppWorld's server for as long as our standard input stays open. Run by AppWorld's Python, and never imported.

Its argument is a listening socket's descriptor, SECRET_PATH is the prefix of every route, and its
working folder is an AppWorld root that it removes at the end.
"""

import os
import shutil
import signal
import socket
import sys
from pathlib import Path
from typing import Any


class Routes:
    """What AppWorld's own routes lack. They are async because AppWorld must run on the main thread."""

    def __init__(self) -> None:
        self._calls: list[dict[str, Any]] = []

    async def watch(self) -> dict[str, Any]:
        """From now on, note each API call of the agent's code that succeeds."""
        requester, self._calls = self._requester(), []
        request = requester.request

        def noted(_app_name: str, _api_name: str, **arguments: Any) -> Any:
            reply = request(_app_name, _api_name, **arguments)
            known = arguments | (reply if isinstance(reply, dict) else {})
            plain = {name: value for name, value in known.items() if isinstance(value, (str, int))}
            self._calls.append({"app": _app_name, "api": _api_name, "values": plain})
            return reply

        requester.request = noted
        return {"output": None}

    async def calls(self) -> dict[str, Any]:
        return {"output": self._calls}

    async def get(self, body: dict[str, Any]) -> dict[str, Any]:
        """A GET, outside the agent's interpreter. Unlike /execute it saves no state, so it changes no score."""
        return {"output": self._requester().get(body["path"], body["query"], raise_on_failure=False, track=False)}

    async def score(self, body: dict[str, Any]) -> dict[str, Any]:
        """Evaluate saved databases. AppWorld's /evaluate would take the live ones instead."""
        from appworld.environment import AppWorld
        from appworld.evaluator import evaluate_task

        AppWorld.close_all()
        return {"output": evaluate_task(body["task_id"], body["experiment_name"], save_report=False).success}

    def _requester(self) -> Any:
        from appworld.serve import environment

        return environment.world.requester


def serve(listener: socket.socket, secret: str) -> None:
    import dotenv

    dotenv.load_dotenv = lambda *_, **__: False  # or AppWorld takes the keys from any .env above its environment

    import uvicorn
    from appworld.serve.environment import app
    from starlette.routing import Mount, Router

    routes = Routes()
    for route in (routes.watch, routes.calls, routes.get, routes.score):
        app.add_api_route(f"/{route.__name__}", route, methods=["POST"])
    # The server runs any code that it is sent, and other users and web pages can reach loopback too.
    hidden = Router([Mount(f"/{secret}", app)])
    uvicorn.Server(uvicorn.Config(hidden, log_level="warning")).run([listener])


def main() -> None:
    """The watcher is a process of its own, since the agent's code can keep the server from ever running again."""
    listener, secret = socket.socket(fileno=int(sys.argv[1])), os.environ.pop("SECRET_PATH")
    server = os.fork()
    if server == 0:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        serve(listener, secret)
        return
    listener.close()
    sys.stdin.read()
    os.kill(server, signal.SIGKILL)
    os.waitpid(server, 0)
    shutil.rmtree(Path.cwd(), ignore_errors=True)


if __name__ == "__main__":
    main()
