"""Works through many tasks with a bounded number under way, since each may hold a copy of a world."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.task import Task

T = TypeVar("T")


async def side_by_side(work: Callable[[Task], Awaitable[T]], tasks: Sequence[Task], at_once: int) -> list[T]:
    """The results, in the order of the tasks."""
    waiting = enumerate(tasks)
    results: dict[int, T] = {}

    async def worker() -> None:
        for number, task in waiting:
            results[number] = await work(task)

    await together(worker() for _ in tasks[:at_once])
    return [results[number] for number in range(len(tasks))]
