"""The export's models, for the length of one call."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from selfsuite_dagster.experiment.model import SIMULATED
from selfsuite_dagster.llm.client import Client
from selfsuite_dagster.llm.errors import UnusableReply
from selfsuite_dagster.llm.journal import Journal
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.production.contents import Manifest
from selfsuite_dagster.worlds.helpdesk.simulated import simulated_reply


@asynccontextmanager
async def connected(manifest: Manifest, location: Path | str, budget_usd: float | None = None) -> AsyncIterator[Model]:
    """A client serves one event loop and stays stopped after an outage, so each call gets its own."""
    with closing(await asyncio.to_thread(Journal, location)) as journal:
        client = Client(journal, budget_usd=budget_usd, local={SIMULATED: simulated_reply})
        try:
            yield Model(client, manifest.models)
        except UnusableReply as error:
            await client.forget(error)
            raise
        finally:
            await client.close()
