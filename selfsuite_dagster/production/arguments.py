"""Refuses an argument of the public API that could not be stored or sent, before anything is done with it."""

from collections.abc import Callable

from selfsuite_dagster.records.errors import BadInput


def require_json(encode: Callable[[object], object], **arguments: object) -> None:
    for name, value in arguments.items():
        try:
            encode(value)
        except (TypeError, ValueError) as error:
            raise BadInput(f"`{name}` holds something that JSON cannot: {error}") from None
