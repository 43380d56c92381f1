import asyncio
import sqlite3

import pytest

from selfsuite_dagster.llm.database import SQLITE_FILE
from selfsuite_dagster.llm.journal import Journal
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.errors import BadInput, Stop
from tests.support.asking import LOOK_UP, in_turn, say
from tests.support.endpoint import call
from tests.support.models import scripted_model

pytestmark = pytest.mark.anyio


async def test_the_first_claim_wins_and_lasts(tmp_path):
    one, other = Journal(tmp_path), Journal(tmp_path)
    winners = await together(journal.claim("key", str(number)) for number, journal in enumerate([one, other] * 5))
    assert len(set(winners)) == 1
    assert await Journal(tmp_path).get("key") == winners[0]
    assert await one.get("another") is None


async def test_a_conversation_stores_each_message_once_and_can_be_read_back():
    model = scripted_model(in_turn(call("look_up", id="A-17")))
    history = [Message(role="system", content="policy " * 1000)]
    for number in range(20):
        turn = await model.at(task="t").chat("agent", history, [LOOK_UP])
        history += [turn, Message(role="tool", content=f"result {number}\0é", tool_call_id=turn.tool_calls[0].id)]
    journal = model.client.journal
    messages = list(journal.messages())
    assert len(messages) == len(["tools", "policy", "call"]) + 19
    longest = max(journal.prompts(model.calls), key=lambda prompt: len(prompt.messages))
    by_hash = {message.hash: message for message in journal.messages(longest.messages)}
    tools, _, asked, *_, last = (by_hash[hash_] for hash_ in longest.messages)
    assert (longest.role, longest.sample) == ("agent", {"task": "t"})
    assert (tools.role, last.role, last.text) == ("tools", "tool", "result 18\0é")
    assert LOOK_UP.description in tools.text
    assert "A-17" in asked.text


async def test_many_calls_are_found_by_key_and_only_calls_move_the_mark():
    model = scripted_model(in_turn("Hi."))
    await together(say(model, count) for count in range(1200))
    journal, some = model.client.journal, sorted(model.calls)[100:]
    assert sorted(row.key for row in journal.calls([*some, "absent"])) == some
    assert list(journal.calls([])) == []
    await say(model, 0)
    await journal.claim("key", "value")
    assert journal.mark() == 1200


async def test_a_lock_is_shared_within_a_journal_and_keeps_out_another(tmp_path):
    one, other = Journal(tmp_path), Journal(tmp_path)

    async def enter(journal, name):
        async with journal.lock(name):
            return True

    async with one.lock("a/b"):
        assert await enter(one, "a/b")
        assert await enter(other, "another")
        waiter, quitter = (asyncio.create_task(enter(other, "a/b")) for _ in range(2))
        await asyncio.sleep(0.25)
        assert not waiter.done()
        quitter.cancel()
    assert await waiter
    assert await enter(one, "a/b")


def test_another_format_is_refused(tmp_path):
    Journal(tmp_path).close()
    with sqlite3.connect(tmp_path / SQLITE_FILE) as database:
        database.execute("UPDATE selfsuite_totals SET format = 99")
    with pytest.raises(BadInput, match="format 99"):
        Journal(tmp_path)


def test_a_damaged_journal_is_named_and_left_alone(tmp_path):
    (tmp_path / SQLITE_FILE).write_text("damaged " * 1000)
    with pytest.raises(Stop, match=SQLITE_FILE):
        Journal(tmp_path)
    assert (tmp_path / SQLITE_FILE).read_text() == "damaged " * 1000


@pytest.mark.parametrize("url", ["mysql://me:secret@127.0.0.1/db", "postgresql://me:secret@127.0.0.1:port/db"])
def test_a_wrong_url_is_refused_without_its_password(url):
    with pytest.raises(BadInput) as refusal:
        Journal(url)
    assert "secret" not in str(refusal.value)
