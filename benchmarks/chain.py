"""Wall time of campaign A's tau2 part at 0.5 s a call, against its longest chain of dependent calls."""

import asyncio
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.endpoint import Endpoint
from benchmarks.runs import campaign_a, removing, timed
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.llm.client import Client
from selfsuite_dagster.resources.model import ModelResource
from tests.support.reruns import refresh

ARMS = ["plain", "ace", "ace_warm", "selfsuite", "selfsuite_calibrated"]
DELAY = 0.5
IDLE_SECONDS = 0.05


class Lockstep(Client):
    """Holds every call until the process has nothing else to do, then lets all go. The rounds are the longest chain."""

    rounds = 0
    _round = None

    async def _pay(self, request):
        self._round = self._round or asyncio.create_task(self._until_idle())
        await self._round
        return await super()._pay(request)

    async def _until_idle(self):
        worked = IDLE_SECONDS
        while worked > IDLE_SECONDS / 20:
            before = time.process_time()
            await asyncio.sleep(IDLE_SECONDS)
            worked = time.process_time() - before
        self._round = None
        self.rounds += 1


def longest_chain(folder):
    with Endpoint() as endpoint:
        project = Project.open(campaign_a(folder, endpoint.base_url, ARMS))
        model = ModelResource(project.experiment)
        client = Lockstep(model.journal, project.experiment.concurrency)
        model.connect = lambda: client
        outcomes = refresh(replace(project, resources=replace(project.resources, model=model)))
    assert all(outcome.receipt for outcome in outcomes.values())
    return client.rounds, endpoint.calls


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        chain, calls = longest_chain(folder)
        print(f"{calls} calls, of which the longest chain has {chain}: {chain * DELAY:.1f} s", flush=True)
        with Endpoint(DELAY) as endpoint:
            usage = timed("run", campaign_a(folder, endpoint.base_url, ARMS), before=removing(folder / "runs"))
    print(f"run: {usage}, {usage.wall / (chain * DELAY):.2f} times the chain (target: 1.25)")


if __name__ == "__main__":
    main()
