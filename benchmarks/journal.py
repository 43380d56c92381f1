"""Writing calls to a journal, and ten times as many, with no model behind them.

python -m benchmarks.journal --calls 10000
"""

import asyncio
import tempfile
import time
from contextlib import closing
from statistics import median

import click

from selfsuite_dagster.llm.call import Call
from selfsuite_dagster.llm.journal import Journal
from selfsuite_dagster.records.base import digest

AT_ONCE = 64
TURNS = 10
TEXT = "x" * 400


async def converse(journal: Journal, conversations: range) -> None:
    """As the client does: look a call up, then record it with its history, of which one message is new."""
    for conversation in conversations:
        history = []
        for turn in range(TURNS):
            key = digest(conversation, turn)
            history.append((digest(key), TEXT.encode()))
            await journal.get(key)
            await journal.record(
                Call(key, "agent", "m", "", {"task": conversation}, 9, 0, 9, 0, 0, {}, []), history, TEXT
            )


async def seconds_to_write(calls: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        with closing(Journal(folder)) as journal:
            await asyncio.gather(*(converse(journal, range(at, calls // TURNS, AT_ONCE)) for at in range(AT_ONCE)))
        return time.monotonic() - started


@click.command()
@click.option("--calls", type=click.IntRange(1000), default=10_000, show_default=True)
def main(calls: int) -> None:
    small, large = (median(asyncio.run(seconds_to_write(size)) for _ in range(3)) for size in (calls, 10 * calls))
    click.echo(f"{calls:,} calls: {small:.2f} s. Ten times as many: {large:.2f} s, or {large / small:.1f} times")


if __name__ == "__main__":
    main()
