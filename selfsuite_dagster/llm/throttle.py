"""How many calls are in flight, and every wait that a stop must cut short."""

import asyncio
from collections import deque
from contextlib import suppress

from selfsuite_dagster.records.errors import Stop

_REGAINED_PER_SUCCESS = 0.25


class Throttle:
    """`async with` holds one slot. The number of slots halves when the endpoint is busy, and grows back."""

    def __init__(self, concurrency: int) -> None:
        self._most = concurrency
        self._limit = float(concurrency)
        self._held = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self._stopped = asyncio.Event()
        self.stop_reason: str | None = None
        self.lowerings = 0

    async def __aenter__(self) -> None:
        self.raise_if_stopped()
        turn = asyncio.get_running_loop().create_future()
        self._queue.append(turn)
        self._admit()
        await turn

    async def __aexit__(self, *error: object) -> None:
        self._held -= 1
        self._admit()

    def _admit(self) -> None:
        while self._queue and self._held < int(self._limit):
            if not (turn := self._queue.popleft()).done():
                self._held += 1
                turn.set_result(None)

    def lower(self, lowerings_when_sent: int) -> None:
        """Calls that were sent together are turned away together, which counts once."""
        if lowerings_when_sent == self.lowerings:
            self._limit = max(1.0, min(self._limit, self._held) / 2)
            self.lowerings += 1

    def regain(self) -> None:
        self._limit = min(self._most, self._limit + _REGAINED_PER_SUCCESS)

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)

    def stop(self, reason: str) -> None:
        self.stop_reason = self.stop_reason or reason
        self._stopped.set()
        while self._queue:
            if not (turn := self._queue.popleft()).done():
                turn.set_exception(Stop(self.stop_reason))

    def raise_if_stopped(self) -> None:
        if self.stop_reason:
            raise Stop(self.stop_reason)
