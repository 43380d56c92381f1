"""Cheap private copies of a tau2 database, which is loaded once and never changed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from pydantic import BaseModel


class Table(dict[str, Any]):
    """Records by key. Each is shared with all other copies until something that may write reaches for it."""

    def __init__(self, shared: dict[str, Any]) -> None:
        super().__init__(shared)
        self.shared = shared
        self.reading = False

    def __getitem__(self, key: str) -> Any:
        record = super().__getitem__(key)
        if not self.reading and record is self.shared.get(key):
            record = self[key] = deepcopy(record)
        return record

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def items(self) -> Any:
        return super().items() if self.reading else [(key, self[key]) for key in self]

    def values(self) -> Any:
        return super().values() if self.reading else [self[key] for key in self]


def private_copy(shared: BaseModel) -> BaseModel:
    if all(isinstance(table, dict) for _, table in shared):
        return shared.model_copy(update={name: Table(table) for name, table in shared})
    # Telecom keeps a few dozen records in lists.
    return shared.model_validate(shared.model_dump())


@contextmanager
def reading(database: BaseModel) -> Iterator[None]:
    """Lend the shared records themselves to a tool that only reads, so that a search copies nothing."""
    tables = [table for _, table in database if isinstance(table, Table)]
    for table in tables:
        table.reading = True
    try:
        yield
    finally:
        for table in tables:
            table.reading = False


def same_content(one: BaseModel, other: BaseModel) -> bool:
    """Whether tau2's hashes of the two would be equal. Records that both still share are not looked at."""
    if not all(isinstance(table, Table) for database in (one, other) for _, table in database):
        return _text(one) == _text(other)
    return all(_same_records(table, getattr(other, name)) for name, table in one)


def _same_records(one: Table, other: Table) -> bool:
    if one.keys() != other.keys():
        return False
    pairs = ((record, dict.__getitem__(other, key)) for key, record in dict.items(one))
    return all(left is right or _text(left) == _text(right) for left, right in pairs)


def _text(record: BaseModel) -> str:
    """What tau2 hashes. Unlike `==`, it tells 1 from 1.0."""
    return json.dumps(record.model_dump(), sort_keys=True, default=str)
