"""Keeps a database off the event loop, and spreads the cost of a transaction over all who wait for one."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

LARGEST_BATCH = 500


class Batches(Generic[Item, Result]):
    """Items that arrive while one batch is being worked on make up the next."""

    def __init__(self, work: Callable[[Sequence[Item]], Sequence[Result]]) -> None:
        self._work = work
        # Its own thread, because a world's tools may be hanging in all of the loop's.
        self._thread = ThreadPoolExecutor(1, "journal")
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._draining: asyncio.Task[None] | None = None

    def submit(self, item: Item) -> asyncio.Future[Result]:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return result

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:LARGEST_BATCH], self._waiting[LARGEST_BATCH:]
            done = asyncio.wrap_future(self._thread.submit(self._work, [item for item, _ in batch]))
            await asyncio.wait([done])
            for index, (_, result) in enumerate(batch):
                if result.done():
                    continue
                if error := done.exception():
                    result.set_exception(error)
                else:
                    result.set_result(done.result()[index])

    def close(self) -> None:
        self._thread.shutdown()
