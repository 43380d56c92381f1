"""Refuses an argument of the public API that could not be stored or sent, before anything is done with it."""

from collections.abc import Iterator
from contextlib import contextmanager

from selfsuite_dagster.records.errors import BadInput


@contextmanager
def encoding(name: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise BadInput(f"`{name}` holds something that JSON cannot: {error}") from None
