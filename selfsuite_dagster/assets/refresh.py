"""Brings partitions up to date in dependency order, many at once in one event loop."""

import asyncio
import queue
from collections.abc import Collection, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from selfsuite_dagster.assets.compute import compute
from selfsuite_dagster.assets.freshness import Freshness
from selfsuite_dagster.records.errors import Stop
from selfsuite_dagster.storage.receipt import Address, Fingerprint, Receipt


@dataclass(frozen=True)
class Outcome:
    address: Address
    state: Literal["fresh", "restored", "computed", "failed", "skipped"]
    """`restored` was found in the store. `skipped` was not asked for, lacks a parent, or came after a stop."""
    receipt: Receipt | None = None
    error: Exception | None = None


class Refresh:
    """Computes the stale partitions among `targets`. Their lineage is only looked up."""

    def __init__(self, freshness: Freshness, targets: Collection[Address]) -> None:
        self.freshness = freshness
        self.graph, self.resources = freshness.graph, freshness.resources
        self.targets = set(targets)
        needed = set(self.graph.lineage(targets))
        self.addresses = [address for address in self.graph.addresses if address in needed]
        self.stopped: Stop | None = None
        self._receipts: dict[Address, Receipt] = {}
        self._outcomes: queue.SimpleQueue[Outcome | None] = queue.SimpleQueue()
        self._client = self.resources.model.connect()
        # Enough partitions to keep every call slot busy, and no more in memory than that.
        self._slots = asyncio.Semaphore(2 * self.graph.experiment.concurrency)
        self._loop = asyncio.new_event_loop()

    def outcomes(self) -> Generator[Outcome, None, None]:
        """Run in a thread of its own, so that recording an outcome never holds up a call."""
        with ThreadPoolExecutor(1) as thread:
            walk = thread.submit(self._run)
            try:
                yield from iter(self._outcomes.get, None)
            except BaseException:
                self.stop("interrupted")
                raise
            walk.result()

    def stop(self, reason: str) -> None:
        """Start no more calls, and let those in flight reach the journal. Safe from any thread."""
        self.stopped = self.stopped or Stop(reason)
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._client.stop, reason)

    def _run(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._walk())
        finally:
            self._outcomes.put(None)

    async def _walk(self) -> None:
        tasks: dict[Address, asyncio.Task[None]] = {}
        callers = [address for address in self.addresses if self.graph.steps[address.asset].roles]

        async def visit(address: Address) -> None:
            # The journal is part of some fingerprints, so those wait until nothing can add to it.
            after = callers if self.graph.steps[address.asset].reads_logs else []
            for earlier in [*self.graph.parents(address), *after]:
                await tasks[earlier]
            self._outcomes.put(await self._outcome(address))

        try:
            tasks.update({address: asyncio.create_task(visit(address)) for address in self.addresses})
            await asyncio.gather(*tasks.values())
        finally:
            await self._client.close()
            await self.resources.worlds.close()

    async def _outcome(self, address: Address) -> Outcome:
        try:
            return await self._bring_up_to_date(address)
        except Stop as stop:
            self.stop(str(stop))
            return Outcome(address, "skipped")
        except Exception as error:
            await self._client.forget(error)
            return Outcome(address, "failed", error=error)

    async def _bring_up_to_date(self, address: Address) -> Outcome:
        if not self.freshness.can_compute(address, self._receipts):
            return Outcome(address, "skipped")
        store = self.resources.store
        fingerprint = self.freshness.fingerprint(address, self._receipts)
        computed = False
        if (receipt := store.find(address, fingerprint)) is None:
            if address not in self.targets:
                return Outcome(address, "skipped")
            receipt, computed = await self._find_or_compute(address, fingerprint)
        self._receipts[address] = receipt
        store.publish(receipt, self.graph.experiment.local_folder)
        if store.current(address) == receipt and not computed:
            return Outcome(address, "fresh", receipt)
        await asyncio.to_thread(store.make_current, address, receipt)
        return Outcome(address, "computed" if computed else "restored", receipt)

    async def _find_or_compute(self, address: Address, fingerprint: Fingerprint) -> tuple[Receipt, bool]:
        # Arms share calls within a world and repeat, so that is the unit which one process holds at a time.
        lock = self.resources.model.journal.lock(f"{self.graph.experiment.name}/{address.partition.key}")
        async with self._slots, lock:
            if receipt := await asyncio.to_thread(self.resources.store.find_anew, address, fingerprint):
                return receipt, False
            if self.stopped and self.graph.steps[address.asset].roles:
                raise self.stopped
            return await compute(address, fingerprint, self._receipts, self.freshness, self._client), True
