"""Runs a user's functions, sync or async, without blocking the event loop or the process's exit."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_Jobs = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, even from a thread that is running a loop already, as a notebook's is."""
    if not _in_a_loop():
        return asyncio.run(work)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()


def _in_a_loop() -> bool:
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


class Worker:
    """One daemon thread, since state such as a SQLite connection works only in the thread that made it."""

    def __init__(self) -> None:
        self._jobs: _Jobs | None = None

    async def run(self, function: Callable[[], Any]) -> Any:
        if self._jobs is None:
            self._jobs = SimpleQueue()
            threading.Thread(target=_serve, args=[self._jobs], daemon=True).start()
        future: Future[Any] = Future()
        self._jobs.put((function, future))
        try:
            result = await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            self.close()  # The thread may hang for good, so later calls get a new one.
            raise
        return await result if inspect.isawaitable(result) else result

    def close(self) -> None:
        if self._jobs is not None:
            self._jobs.put(None)
            self._jobs = None


def _serve(jobs: _Jobs) -> None:
    for function, future in iter(jobs.get, None):
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except (StopIteration, SystemExit) as error:  # Neither can pass through an event loop.
                future.set_exception(RuntimeError(repr(error)).with_traceback(error.__traceback__))
            except BaseException as error:
                future.set_exception(error)
