"""The journal's tables, in SQLite or Postgres."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa
from filelock import FileLock

from selfsuite_dagster.records.errors import BadInput, Stop

FORMAT = 1
SQLITE_FILE = "journal.sqlite"

_schema = sa.MetaData()
entries = sa.Table(
    "selfsuite_entries",  # Replies, memos and claims.
    _schema,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)
parts = sa.Table(
    "selfsuite_parts",  # Each distinct message, tool list and schema.
    _schema,
    sa.Column("hash", sa.Text, primary_key=True),
    sa.Column("value", sa.LargeBinary, nullable=False),
)
calls = sa.Table(
    "selfsuite_calls",  # Every payment. No row is ever changed.
    _schema,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("key", sa.Text, nullable=False, index=True),
    *(sa.Column(name, sa.Text, nullable=False) for name in ("role", "model", "url")),
    *(sa.Column(f"{kind}_tokens", sa.BigInteger) for kind in ("input", "cached", "output", "reasoning")),
    sa.Column("usd", sa.Double),
    *(sa.Column(name, sa.JSON, nullable=False) for name in ("sample", "settings", "notices")),
    sa.Column("parts", sa.Text, nullable=False),
)
totals = sa.Table(
    "selfsuite_totals",  # One row, so that the budget is checked without a scan.
    _schema,
    sa.Column("format", sa.Integer, nullable=False),
    sa.Column("calls", sa.BigInteger, nullable=False),
    sa.Column("usd", sa.Double, nullable=False),
)


def open_sqlite(folder: Path, durable: bool) -> sa.Engine:
    """A durable commit waits for the disk. Any other outlives a kill, but perhaps not a power cut."""
    # Keys are hashes, so each batch touches pages all over a large journal: cache 64 MB, and checkpoint less often.
    pragmas = f"""
        PRAGMA synchronous = {"FULL" if durable else "NORMAL"};
        PRAGMA cache_size = -64000;
        PRAGMA wal_autocheckpoint = 16000;
    """
    folder.mkdir(parents=True, exist_ok=True)
    engine = _engine(sa.URL.create("sqlite", database=str(folder / SQLITE_FILE)), connect_args={"timeout": 120})
    sa.event.listen(engine, "connect", lambda connection, _: connection.executescript(pragmas))
    with FileLock(folder / f"{SQLITE_FILE}.lock"), transaction(engine) as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        _prepare(connection)
    return engine


def open_postgres(url: str) -> sa.Engine:
    if not url.startswith("postgres"):
        raise BadInput("journal_url_env: the variable must hold a URL that starts with postgresql://")
    try:
        engine = _engine(sa.make_url(url).set(drivername="postgresql+psycopg2"), pool_pre_ping=True)
    except (sa.exc.ArgumentError, ValueError):
        raise BadInput("journal_url_env: the variable holds a malformed URL") from None
    except ImportError:
        raise BadInput("a journal in Postgres needs the extra: pip install 'selfsuite-dagster[cluster]'") from None
    with transaction(engine) as connection:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(0)))
        _prepare(connection)
    return engine


def _engine(url: sa.URL, **options: Any) -> sa.Engine:
    return sa.create_engine(
        url, json_serializer=lambda value: orjson.dumps(value).decode(), json_deserializer=orjson.loads, **options
    )


def _prepare(connection: sa.Connection) -> None:
    _schema.create_all(connection)
    found = connection.scalar(sa.select(totals.c.format))
    if found is None:
        connection.execute(totals.insert(), {"format": FORMAT, "calls": 0, "usd": 0})
    elif found != FORMAT:
        raise BadInput(f"{_name(connection.engine)} has format {found}, and this version reads format {FORMAT}")


def insert_new(engine: sa.Engine, table: sa.Table) -> sa.Insert:
    """An insert that leaves rows which are already there as they are."""
    if engine.name == "sqlite":
        return table.insert().prefix_with("OR IGNORE")
    from sqlalchemy.dialects.postgresql import insert

    return insert(table).on_conflict_do_nothing()


@contextmanager
def transaction(engine: sa.Engine) -> Iterator[sa.Connection]:
    """Without its journal a run would pay for calls and lose them, so any failure is a stop."""
    try:
        with engine.begin() as connection:
            yield connection
    except sa.exc.DBAPIError as error:
        raise Stop(f"{_name(engine)} cannot be used: {' '.join(str(error.orig).split())}") from None


def _name(engine: sa.Engine) -> str:
    return f"the journal {engine.url.database}" + (f" on {engine.url.host}" if engine.url.host else "")
