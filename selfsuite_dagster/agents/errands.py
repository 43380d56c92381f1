"""Run a user's agent, sync or async, while the attempt's own task runs the errands that it sends.

So errands run one at a time, and no agent library can cancel one halfway or swallow the error that ends an attempt.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from typing import Any, NamedTuple


class _Errand(NamedTuple):
    run: Callable[[], Awaitable[Any]]
    result: Future[Any]


class Errands:
    def __init__(self, is_async: bool) -> None:
        self.is_async = is_async
        self._loop = asyncio.get_running_loop()
        self._queue: asyncio.Queue[_Errand | None] = asyncio.Queue()
        self._over: Future[None] = Future()
        self._outcome: Future[Any] = Future()

    def send(self, run: Callable[[], Awaitable[Any]]) -> Any:
        """The errand's result for a sync agent, and an awaitable of it for an async one."""
        if self._over.done():
            raise asyncio.CancelledError
        errand = _Errand(run, Future())
        self._loop.call_soon_threadsafe(self._queue.put_nowait, errand)
        if self.is_async:
            return asyncio.wrap_future(errand.result)
        wait([errand.result, self._over], return_when=FIRST_COMPLETED)
        if not errand.result.done():
            raise asyncio.CancelledError  # No `except Exception` catches it, so the agent's thread ends.
        return errand.result.result()

    async def serve(self, agent: Callable[[], Any]) -> Future[Any]:
        """Run errands until the agent has returned or raised, and give that outcome."""
        running = asyncio.create_task(self._run_async(agent)) if self.is_async else None
        if not running:
            # Its own thread: in a shared pool, waiting agents could take every place from the tools that they wait for.
            threading.Thread(target=self._run_sync, args=[agent], daemon=True).start()
        try:
            while errand := await self._queue.get():
                if errand.result.set_running_or_notify_cancel():
                    errand.result.set_result(await errand.run())
            return self._outcome
        finally:
            self._over.set_result(None)
            if running:
                running.cancel()

    async def _run_async(self, agent: Callable[[], Any]) -> None:
        with self._keeping_outcome():
            self._outcome.set_result(await agent())

    def _run_sync(self, agent: Callable[[], Any]) -> None:
        with self._keeping_outcome():
            self._outcome.set_result(agent())

    @contextmanager
    def _keeping_outcome(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._outcome.set_exception(error)
        if not self._over.done():
            self._loop.call_soon_threadsafe(self._queue.put_nowait, None)
