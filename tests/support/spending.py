"""Work on a journal that a test can also start in another process."""

import asyncio

from selfsuite_dagster.llm.journal import Journal
from tests.support.asking import say
from tests.support.models import served_model

A_DOLLAR = {"content": "Hi.", "usage": {"prompt_tokens": 500_000, "completion_tokens": 250_000}}
CONCURRENCY = 4


async def spend(base_url, journal, budget_usd, counts):
    """Each call's answer, or its error."""
    async with served_model(base_url, journal, concurrency=CONCURRENCY, budget_usd=budget_usd) as model:
        return await asyncio.gather(*(say(model, count) for count in counts), return_exceptions=True)


def spend_now(*arguments):
    asyncio.run(spend(*arguments))


def hold_lock(journal, name, held):
    async def hold():
        async with Journal(journal).lock(name):
            held.set()
            await asyncio.sleep(600)

    asyncio.run(hold())
