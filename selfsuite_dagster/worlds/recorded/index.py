"""Copies log files into SQLite once, so that any transcript is at hand while none is held in memory."""

import sqlite3
import uuid
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import orjson

from selfsuite_dagster.experiment.sheets import check_size
from selfsuite_dagster.records.base import Record, digest, digest_bytes
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.worlds.recorded.formats import Recording, Transcript, read_recordings
from selfsuite_dagster.worlds.recorded.streams import MAX_FILE_BYTES

MAX_TRANSCRIPTS = 1_000_000
TRIAL_ORDER = "file, trial, id"

_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE transcripts (id INTEGER PRIMARY KEY, body BLOB);
CREATE TABLE trials (
    id INTEGER PRIMARY KEY, task TEXT, file INTEGER, trial INTEGER, agent TEXT, place TEXT, digest TEXT, reward REAL,
    UNIQUE (task, file, agent, trial)
);
CREATE TABLE overview (body TEXT);
"""


class Overview(Record):
    """What the logs show of the world in which they were made."""

    policy: str = ""
    domain: str | None = None
    tools: dict[str, dict[str, Any]]
    """By name, as OpenAI describes a function."""


def open_index(files: Sequence[Path], cache: Path) -> sqlite3.Connection:
    for file in files:
        check_size(file, MAX_FILE_BYTES)
    name = digest([str(file.resolve()) for file in files])
    stamps = [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in map(Path.stat, files)]
    path = cache / f"{name}.{digest(stamps, code_digest('worlds/recorded'), code_digest('records/attempt.py'))}.sqlite"
    if not path.exists():
        for outdated in cache.glob(f"{name}.*.sqlite"):
            outdated.unlink(missing_ok=True)
        _build(files, path)
    return sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True, check_same_thread=False)


def overview_of(index: sqlite3.Connection) -> Overview:
    return Overview.model_validate_json(index.execute("SELECT body FROM overview").fetchone()[0])


def trials_of(index: sqlite3.Connection, task: str) -> Iterator[Any]:
    """The messages and the ending of each of a task's trials."""
    query = f"SELECT body FROM trials JOIN transcripts USING (id) WHERE task = ? ORDER BY {TRIAL_ORDER}"
    return (orjson.loads(zlib.decompress(body)) for (body,) in index.execute(query, [task]))


def _build(files: Sequence[Path], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with closing(sqlite3.connect(draft)) as index, index:
            index.executescript(_TABLES)
            overview = Overview(tools={})
            for number, file in enumerate(files):
                for recording in read_recordings(file):
                    _insert(index, number, recording)
                    overview = _noted(overview, recording)
            index.execute("INSERT INTO overview VALUES (?)", [overview.model_dump_json()])
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _insert(index: sqlite3.Connection, file: int, recording: Recording) -> None:
    transcript = recording.transcript
    # The policy is kept once, and not with every transcript.
    messages = [message for message in transcript.messages if message.role != "system"]
    body = orjson.dumps({"messages": messages, "ending": transcript.ending}, default=vars)
    id = index.execute("INSERT INTO transcripts (body) VALUES (?)", [zlib.compress(body, 1)]).lastrowid or 0
    if id > MAX_TRANSCRIPTS:
        raise BadInput(f"{recording.place}: more than the limit of {MAX_TRANSCRIPTS:,} transcripts.")
    # Files in different folders may share a name, and their lines are no trials of one task.
    task = transcript.task if transcript.named or not file else f"{transcript.task} (file {file + 1})"
    row = (id, task, file, transcript.trial, recording.agent or "", recording.place, digest_bytes(body))
    try:
        index.execute("INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [*row, recording.reward])
    except sqlite3.IntegrityError:
        raise BadInput(f"{recording.place}: trial {transcript.trial} of '{transcript.task}' is there twice.") from None


def _noted(overview: Overview, recording: Recording) -> Overview:
    if overview.domain and recording.domain and overview.domain != recording.domain:
        raise BadInput(f"{recording.place}: {recording.domain} is not {overview.domain}. Give each domain a world.")
    transcript = recording.transcript
    _note_tools(overview.tools, transcript)
    systems = (message.content for message in transcript.messages if message.role == "system")
    policy = overview.policy or transcript.policy or next(systems, "")
    return overview.model_copy(update={"policy": policy, "domain": overview.domain or recording.domain})


def _note_tools(tools: dict[str, dict[str, Any]], transcript: Transcript) -> None:
    """Tools as the log declares them, or else as the agent first called them."""
    tools.update({tool["name"]: dict(tool) for tool in transcript.tools})
    for call in (call for message in transcript.messages if not message.private for call in message.tool_calls):
        if call.name not in tools:
            properties: dict[str, Any] = {name: {} for name in call.parsed() or ()}
            tools[call.name] = {"parameters": {"type": "object", "properties": properties}}
