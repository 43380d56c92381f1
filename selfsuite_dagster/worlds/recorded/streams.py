"""Streams the records of a JSON or JSONL file, gzipped or not, within stated limits."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ijson
import orjson

from selfsuite_dagster.experiment.sheets import check_size
from selfsuite_dagster.records.errors import BadInput

MAX_FILE_BYTES = 8_000_000_000
MAX_RECORD_BYTES = 64_000_000


class _Stream:
    """A file's bytes, counted as they are unpacked."""

    def __init__(self, path: Path, file: io.BufferedReader | gzip.GzipFile) -> None:
        self.path, self.file, self.total, self.in_record = path, file, 0, 0

    def read(self, size: int) -> bytes:
        return self._counted(self.file.read(size))

    def readline(self) -> bytes:
        self.in_record = 0
        return self._counted(self.file.readline(MAX_RECORD_BYTES + 1))

    def _counted(self, data: bytes) -> bytes:
        self.total += len(data)
        self.in_record += len(data)
        if self.total > MAX_FILE_BYTES:
            raise BadInput(f"{self.path} unpacks to more than the limit of {MAX_FILE_BYTES / 1e9:g} GB.")
        if self.in_record > MAX_RECORD_BYTES:
            raise BadInput(f"{self.path}: one record is larger than the limit of {MAX_RECORD_BYTES / 1e6:g} MB.")
        return data


@contextmanager
def _opened(path: Path) -> Iterator[_Stream]:
    check_size(path, MAX_FILE_BYTES)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if file.peek(3).startswith(codecs.BOM_UTF8):
                file.read(3)
            yield _Stream(path, file)
    except ijson.JSONError as error:
        raise BadInput(f"{path} is not valid JSON in UTF-8: {' '.join(str(error).split())[:200]!r}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def is_jsonl(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))


def is_json_list(path: Path) -> bool:
    with _opened(path) as stream:
        return stream.read(4096).lstrip().startswith(b"[")


def json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    """Each line that is not blank, with its number."""
    with _opened(path) as stream:
        for number, line in enumerate(iter(stream.readline, b""), start=1):
            try:
                if not line.isspace():
                    yield number, orjson.loads(line)
            except orjson.JSONDecodeError as error:
                raise BadInput(f"{path}, line {number}: not valid JSON in UTF-8 ({error.msg}).") from None


def json_items(path: Path, prefix: str) -> Iterator[Any]:
    """The values at an ijson prefix, such as `tasks.item`, one at a time."""
    with _opened(path) as stream:
        for item in ijson.items(stream, prefix, use_float=True):
            stream.in_record = 0
            yield item


def json_head(path: Path, until: str) -> dict[str, Any]:
    """The keys of a JSON object that stand before the key `until`, whose value is never read."""
    builder = ijson.ObjectBuilder()
    with _opened(path) as stream:
        for prefix, event, value in ijson.parse(stream, use_float=True):
            if (prefix, event, value) == ("", "map_key", until):
                break
            builder.event(event, value)
    return builder.value if isinstance(builder.value, dict) else {}
