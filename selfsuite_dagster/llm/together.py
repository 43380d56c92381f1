"""Runs work side by side without abandoning a paid call."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import TypeVar, cast

from selfsuite_dagster.llm.errors import UnusableReply
from selfsuite_dagster.records.errors import Stop

T = TypeVar("T")


async def together(awaitables: Iterable[Awaitable[T]]) -> list[T]:
    """The results in order. A failure is raised once the others have ended, so that their calls are journalled."""
    results = await asyncio.gather(*awaitables, return_exceptions=True)
    if errors := [result for result in results if isinstance(result, BaseException)]:
        # A stop reaches every task, so any other error says more.
        first = min(errors, key=lambda error: isinstance(error, Stop | asyncio.CancelledError))
        if isinstance(first, UnusableReply):
            first.calls = tuple(key for error in errors if isinstance(error, UnusableReply) for key in error.calls)
        raise first
    return cast(list[T], results)
