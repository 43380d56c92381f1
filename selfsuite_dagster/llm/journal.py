"""Every paid call and its reply, so that none is paid for twice. For any key, the first write wins."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from selfsuite_dagster.llm import database as db
from selfsuite_dagster.llm.batches import LARGEST_BATCH, Batches
from selfsuite_dagster.llm.call import Call, Sample
from selfsuite_dagster.llm.locks import AdvisoryLocks, FileLocks, Locks

_PARTS_KEPT_IN_MIND = 200_000
_VALUES = sa.select(db.entries).where(db.entries.c.key.in_(sa.bindparam("keys", expanding=True)))
_ADD_TO_TOTALS = db.totals.update().values(
    calls=db.totals.c.calls + sa.bindparam("more_calls"), usd=db.totals.c.usd + sa.bindparam("more_usd")
)


class CallPrompt(NamedTuple):
    key: str
    role: str
    sample: Sample
    messages: list[str]
    """Hashes, in order, for `Journal.messages`. The schema and the tool list come first, as messages of their own."""


class PromptMessage(NamedTuple):
    hash: str
    role: str
    """system, user, assistant, tool, or else `tools` or `schema`."""
    text: str


class _Write(NamedTuple):
    key: str
    value: str | None
    """None deletes the entry."""
    call: Call | None = None
    parts: Sequence[tuple[str, bytes]] = ()


class Journal:
    """The async methods serve a run. The others block, and stream their rows."""

    def __init__(self, location: Path | str, durable: bool = False) -> None:
        """A folder for SQLite, or a Postgres URL."""
        self._location = location
        self._lasting: dict[Path, Journal] = {}
        if "://" in str(location):
            self._engine = db.open_postgres(str(location))
            self._locks = Locks(AdvisoryLocks(self._engine))
        else:
            self._engine = db.open_sqlite(Path(location), durable)
            self._locks = Locks(FileLocks(Path(location) / "locks"))
        self._new_entry, self._new_part = (db.insert_new(self._engine, table) for table in (db.entries, db.parts))
        self._stored_parts: set[str] = set()
        self._reads = Batches(self._read)
        self._writes = Batches(self._write)
        self._spending = Batches(self._spend)

    def lasting(self, folder: Path | None = None) -> "Journal":
        """A journal that outlives a power cut, in that folder or this one's. Postgres is one, and serves as it is."""
        if self._engine.name != "sqlite":
            return self
        folder = folder or Path(self._location)
        if folder not in self._lasting:
            self._lasting[folder] = Journal(folder, durable=True)
        return self._lasting[folder]

    async def get(self, key: str) -> str | None:
        return await self._reads.submit(key)

    async def claim(self, key: str, value: str) -> str:
        """Store the value unless the key has one, and return the one that it has now."""
        return await self._writes.submit(_Write(key, value))

    async def record(self, call: Call, parts: Sequence[tuple[str, bytes]], reply: str) -> str:
        """Count a payment and claim its key for the reply, as one transaction."""
        return await self._writes.submit(_Write(call.key, reply, call, parts))

    async def forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            await self._writes.submit(_Write(key, None))

    async def spent(self) -> float:
        """Dollars so far, by every process."""
        return await self._spending.submit(0)

    async def charge(self, usd: float) -> None:
        """Count dollars against the budget for which there is no call to show."""
        await self._spending.submit(usd)

    def lock(self, name: str) -> AbstractAsyncContextManager[None]:
        """Keeps out other processes and other Journal objects. Tasks that use this one share the lock."""
        return self._locks.hold(name)

    def mark(self) -> int:
        """Changes whenever a call is added."""
        return int(self._totals().calls)

    def calls(self, keys: Iterable[str] | None = None) -> Iterator[Call]:
        return map(Call._make, self._rows([db.calls.c[name] for name in Call._fields], keys))

    def prompts(self, keys: Iterable[str] | None = None) -> Iterator[CallPrompt]:
        for key, role, sample, parts in self._rows([*db.calls.c["key", "role", "sample", "parts"]], keys):
            yield CallPrompt(key, role, sample, parts.split())

    def messages(self, hashes: Iterable[str] | None = None) -> Iterator[PromptMessage]:
        """Each distinct message once. Its text is its content, then any tool calls, tools or schema as JSON."""
        for hash_, value in self._rows([*db.parts.c], hashes):
            role, content, rest = orjson.loads(value)
            yield PromptMessage(hash_, role, f"{content}\n{orjson.dumps(rest).decode()}" if rest else content)

    def close(self) -> None:
        for part in (self._reads, self._writes, self._spending, self._locks):
            part.close()
        for journal in self._lasting.values():
            journal.close()
        self._engine.dispose()

    def _rows(self, columns: Sequence[sa.ColumnElement[Any]], keys: Iterable[str] | None) -> Iterator[Any]:
        """The rows whose first column is among the keys, or all."""
        query = sa.select(*columns)
        with db.transaction(self._engine) as connection:
            if keys is None:
                yield from connection.execute(query.execution_options(yield_per=LARGEST_BATCH))
                return
            wanted = sorted(set(keys))
            for start in range(0, len(wanted), LARGEST_BATCH):
                yield from connection.execute(query.where(columns[0].in_(wanted[start : start + LARGEST_BATCH])))

    def _totals(self) -> Any:
        with db.transaction(self._engine) as connection:
            return connection.execute(db.totals.select()).one()

    def _spend(self, charges: Sequence[float]) -> list[float]:
        if any(charges):
            with db.transaction(self._engine) as connection:
                connection.execute(_ADD_TO_TOTALS, {"more_calls": 0, "more_usd": sum(charges)})
        return [self._totals().usd] * len(charges)

    def _read(self, keys: Sequence[str]) -> list[str | None]:
        with db.transaction(self._engine) as connection:
            found = _values(connection, keys)
        return [found.get(key) for key in keys]

    def _write(self, writes: Sequence[_Write]) -> list[str]:
        paid = [w.call._asdict() | {"parts": " ".join(hash_ for hash_, _ in w.parts)} for w in writes if w.call]
        parts = {hash_: data for write in writes for hash_, data in write.parts if hash_ not in self._stored_parts}
        with db.transaction(self._engine) as connection:
            # Writers queue for this row first, so they cannot deadlock on the others.
            dollars = sum(write.call.usd or 0.0 for write in writes if write.call)
            connection.execute(_ADD_TO_TOTALS, {"more_calls": len(paid), "more_usd": dollars})
            if forgotten := [write.key for write in writes if write.value is None]:
                connection.execute(db.entries.delete().where(db.entries.c.key.in_(forgotten)))
            for insert, rows in (
                (db.calls.insert(), paid),
                (self._new_part, [{"hash": hash_, "value": data} for hash_, data in parts.items()]),
                (self._new_entry, [{"key": w.key, "value": w.value} for w in writes if w.value is not None]),
            ):
                if rows:
                    connection.execute(insert, rows)
            winners = _values(connection, [write.key for write in writes])
        if len(self._stored_parts) > _PARTS_KEPT_IN_MIND:
            self._stored_parts.clear()
        self._stored_parts.update(parts)
        return [winners.get(write.key, "") for write in writes]


def _values(connection: sa.Connection, keys: Sequence[str]) -> dict[str, str]:
    return {row.key: row.value for row in connection.execute(_VALUES, {"keys": keys})}
