"""Named locks between processes, which the system frees when their holder dies."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Protocol

import sqlalchemy as sa
from filelock import BaseFileLock, FileLock, Timeout

from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import Stop

_POLL_SECONDS = 0.1


class Backend(Protocol):
    def try_acquire(self, name: str) -> bool: ...

    def release(self, name: str) -> None: ...

    def close(self) -> None: ...


class FileLocks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, BaseFileLock] = {}

    def try_acquire(self, name: str) -> bool:
        lock = FileLock(self._folder / f"{digest(name)}.lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        self._held[name] = lock
        return True

    def release(self, name: str) -> None:
        self._held.pop(name).release()

    def close(self) -> None:
        for name in list(self._held):
            self.release(name)


class AdvisoryLocks:
    """Postgres locks, all held by one connection."""

    def __init__(self, engine: sa.Engine) -> None:
        self._connection = engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        # A machine that loses power closes no connection, and by default would keep its locks for two hours.
        for setting, value in {"idle": 30, "interval": 10, "count": 3}.items():
            self._connection.exec_driver_sql(f"SET tcp_keepalives_{setting} = {value}")

    def try_acquire(self, name: str) -> bool:
        return self._call(sa.func.pg_try_advisory_lock, name)

    def release(self, name: str) -> None:
        self._call(sa.func.pg_advisory_unlock, name)

    def close(self) -> None:
        self._connection.close()

    def _call(self, function: Callable[[int], sa.Function[bool]], name: str) -> bool:
        try:
            return bool(self._connection.scalar(sa.select(function(int(digest(name)[:15], 16)))))
        except sa.exc.SQLAlchemyError:
            raise Stop("the connection that holds the journal's locks was lost") from None


class Locks:
    """The tasks that use one of these share its locks: the first to come takes one, and the last frees it."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._users: Counter[str] = Counter()
        # One thread runs the steps below in the order in which they were asked for, even if the asker is cancelled.
        self._thread = ThreadPoolExecutor(1, "locks")
        self._held: set[str] = set()

    @asynccontextmanager
    async def hold(self, name: str) -> AsyncIterator[None]:
        self._users[name] += 1
        try:
            while not await asyncio.wrap_future(self._thread.submit(self._take, name)):  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)
            yield
        finally:
            self._users[name] -= 1
            if not self._users[name]:
                await asyncio.shield(asyncio.wrap_future(self._thread.submit(self._free, name)))

    def _take(self, name: str) -> bool:
        if name not in self._held and self._backend.try_acquire(name):
            self._held.add(name)
        return name in self._held

    def _free(self, name: str) -> None:
        if name in self._held:
            self._held.remove(name)
            self._backend.release(name)

    def close(self) -> None:
        self._thread.shutdown()
        self._backend.close()
