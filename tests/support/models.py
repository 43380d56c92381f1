"""Models for tests, each with every role and a journal of its own."""

import tempfile
from contextlib import asynccontextmanager
from typing import get_args

from selfsuite_dagster.experiment.model import ModelSettings, Price, Role
from selfsuite_dagster.llm.client import Client
from selfsuite_dagster.llm.errors import ContextOverflow
from selfsuite_dagster.llm.journal import Journal
from selfsuite_dagster.llm.model import Model
from tests.support.endpoint import OVERFLOW, as_message

_journals = tempfile.TemporaryDirectory(prefix="selfsuite-journals-")


def _throwaway_journal():
    return Journal(tempfile.mkdtemp(dir=_journals.name))


def scripted_model(script):
    """In process. The script is that of a ScriptedEndpoint, but not async, and `OVERFLOW` is its only fault."""

    def answer(request):
        reply = script(request)
        if reply is OVERFLOW:
            raise ContextOverflow("the context is too long")
        return as_message(reply)

    settings = ModelSettings(name="scripted", price=Price(input=0, output=0))
    return Model(Client(_throwaway_journal(), local={"scripted": answer}), dict.fromkeys(get_args(Role), settings))


@asynccontextmanager
async def served_model(base_url, journal=None, *, concurrency=16, budget_usd=None, **settings):
    """Over HTTP. `journal` is a folder or URL to keep the journal in, for a test that resumes."""
    journal = Journal(journal) if journal else _throwaway_journal()
    client = Client(journal, concurrency, budget_usd)
    settings = ModelSettings(
        **{"name": "scripted", "base_url": base_url, "price": {"input": 1, "output": 2}} | settings
    )
    try:
        yield Model(client, dict.fromkeys(get_args(Role), settings))
    finally:
        await client.close()
        journal.close()
