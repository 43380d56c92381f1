"""An indexed catalogue: search by BM25, and products by id."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import tantivy

from selfsuite_dagster.worlds.webshop.indexing import ENGLISH, Manifest
from selfsuite_dagster.worlds.webshop.product import Facts, Product

MOST_HITS = 50


class Catalogue:
    def __init__(self, folder: Path) -> None:
        self.manifest = Manifest.model_validate_json((folder / "manifest.json").read_bytes())
        index = tantivy.Index.open(str(folder))
        index.config_reader(reload_policy="manual")
        self._schema, self._searcher = index.schema, index.searcher()
        # The candidates of a search mostly repeat each other's queries.
        self.search = lru_cache(maxsize=4096)(self._search)

    def at(self, hit: tantivy.DocAddress) -> Product:
        return Product.model_validate_json(self._searcher.doc(hit)["product"][0])

    def look_up(self, asin: str) -> tuple[Product, Facts]:
        """For the reward alone."""
        [(_, hit)] = self._searcher.search(self._term("asin", asin), 1).hits
        return self.at(hit), Facts.model_validate_json(self._searcher.doc(hit)["facts"][0])

    def with_instructions(self, pool: str, most: int) -> Iterator[tuple[Product, str]]:
        """A fixed random sample of the pool's products that have goals."""
        for _, hit in self._searcher.search(self._term("pool", pool), most, order_by_field="lot").hits:
            yield self.at(hit), self._searcher.doc(hit)["instruction"][0].decode()

    def _search(self, keywords: str) -> list[tantivy.DocAddress]:
        """Keywords are plain words: nothing in them is query syntax."""
        words = [(tantivy.Occur.Should, self._term("text", word)) for word in ENGLISH.analyze(keywords)]
        hits = self._searcher.search(tantivy.Query.boolean_query(words), MOST_HITS, count=False).hits
        lots = self._searcher.fast_field_values("lot", [hit for _, hit in hits])
        ranks = [(-score, lot) for (score, _), lot in zip(hits, lots, strict=True)]
        return [hits[place][1] for place in sorted(range(len(hits)), key=ranks.__getitem__)]

    def _term(self, field: str, value: str) -> tantivy.Query:
        return tantivy.Query.term_query(self._schema, field, value, index_option="freq")
