"""One journal under several processes, which may be killed. In SQLite, and in Postgres."""

import asyncio
import multiprocessing
import os
import time
import uuid

import pytest
import sqlalchemy as sa

from selfsuite_dagster.llm.journal import Journal
from tests.support.asking import in_turn, never_the_same
from tests.support.endpoint import ScriptedEndpoint
from tests.support.spending import A_DOLLAR, CONCURRENCY, hold_lock, spend, spend_now

processes = multiprocessing.get_context("spawn")


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path
    if not (server := os.environ.get("SELFSUITE_TEST_POSTGRES_URL")):
        pytest.skip("needs a Postgres server in SELFSUITE_TEST_POSTGRES_URL")
    url, name = sa.make_url(server).set(drivername="postgresql+psycopg2"), f"journal_{uuid.uuid4().hex}"
    with sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool).connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    return url.set(drivername="postgresql", database=name).render_as_string(hide_password=False)


def started(target, *arguments):
    process = processes.Process(target=target, args=arguments, daemon=True)
    process.start()
    return process


def test_the_budget_holds_across_processes(location):
    with ScriptedEndpoint(in_turn(A_DOLLAR), delay=0.1) as endpoint:
        shares = [range(start, start + 200) for start in (0, 200, 400)]
        for worker in [started(spend_now, endpoint.base_url, location, 120, share) for share in shares]:
            worker.join()
            assert worker.exitcode == 0
    assert 120 <= len(endpoint.requests) < 120 + 3 * CONCURRENCY
    assert sum(call.usd for call in Journal(location).calls()) == len(endpoint.requests)


def test_a_kill_loses_only_the_calls_in_flight(location):
    with ScriptedEndpoint(never_the_same(), delay=0.01) as endpoint:
        worker = started(spend_now, endpoint.base_url, location, None, range(400))
        while len(endpoint.requests) < 100 and worker.is_alive():
            time.sleep(0.001)
        worker.kill()
        worker.join()
        answers = asyncio.run(spend(endpoint.base_url, location, None, range(400)))
        assert asyncio.run(spend(endpoint.base_url, location, None, range(400))) == answers
    assert len(set(answers)) == 400
    assert len(endpoint.requests) <= 400 + CONCURRENCY
    journal = Journal(location)
    assert [message.text for message in journal.messages(next(journal.prompts()).messages)] == ["Hello."]


@pytest.mark.anyio
async def test_a_lock_is_freed_when_its_holder_dies(location):
    async def enter():
        async with journal.lock("partition"):
            return True

    journal, held = Journal(location), processes.Event()
    holder = started(hold_lock, location, "partition", held)
    assert held.wait(60)
    waiter = asyncio.create_task(enter())
    await asyncio.sleep(0.3)
    assert not waiter.done()
    holder.kill()
    assert await waiter
