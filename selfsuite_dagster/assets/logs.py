"""What the costs and the audit read: the journal, and the log of each partition in a lineage."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from selfsuite_dagster.assets.freshness import Receipts
from selfsuite_dagster.assets.graph import Graph
from selfsuite_dagster.resources.bundle import Resources
from selfsuite_dagster.storage.receipt import Address, Log

if TYPE_CHECKING:
    from selfsuite_dagster.llm.journal import Journal


@dataclass(frozen=True)
class Logs:
    graph: Graph
    resources: Resources
    receipts: Receipts

    @property
    def journal(self) -> "Journal":
        return self.resources.model.journal

    def of_lineage(self, key: str) -> dict[Address, Log]:
        """The logs of an asset's finished partitions, and of every finished partition that it rests on."""
        lineage = self.graph.lineage(self.graph.addresses_of(key))
        store = self.resources.store
        return {each: store.load(self.receipts[each].log, Log) for each in lineage if each in self.receipts}
