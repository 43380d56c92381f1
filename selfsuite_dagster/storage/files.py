"""Reads and writes that a kill or a second process cannot leave half done."""

import uuid
from pathlib import Path

from upath import UPath


def read_if_there(path: Path | UPath) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def write_whole(path: Path | UPath, data: bytes) -> None:
    if not isinstance(path, Path):
        path.write_bytes(data)  # A bucket shows an object only once it is whole.
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    draft.write_bytes(data)
    draft.replace(path)
