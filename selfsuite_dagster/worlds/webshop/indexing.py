"""Streams WebShop's files into a tantivy index, once."""

import hashlib
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Generic

import orjson
import tantivy
from filelock import FileLock
from pydantic import TypeAdapter

from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.worlds.webshop.files import DataFiles, T, checked, keyed, listed
from selfsuite_dagster.worlds.webshop.product import Annotation, Facts, Listing

SOURCE_CATEGORY = "fashion"
ENGLISH = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(tantivy.Filter.lowercase())
    .filter(tantivy.Filter.stopword("english"))
    .filter(tantivy.Filter.stemmer("english"))
    .build()
)
_LISTING, _ANNOTATION, _NOUNS = TypeAdapter(Listing), TypeAdapter(Annotation), TypeAdapter(tuple[str, ...])


class Manifest(Record):
    """What shoppers see and what the reward knows are hashed apart, so that editing one leaves the other fresh."""

    products: int
    shown: str
    hidden: str


def built_index(files: DataFiles, cache: Path) -> Path:
    """The folder of these files' index. It gets its name only when whole, and one process builds it."""
    code = [code_digest(f"worlds/webshop/{name}.py") for name in ("files", "product", "indexing")]
    folder = cache / digest(files.stamps(), code, version("tantivy"))
    if folder.exists():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            print(f"Indexing {files.products}, once.", file=sys.stderr)
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            _build(files, partial)
            partial.rename(folder)
    return folder


def _build(files: DataFiles, folder: Path) -> None:
    index = tantivy.Index(_schema(), str(folder))
    index.register_tokenizer("english", ENGLISH)
    shown, hidden, count = hashlib.sha256(), hashlib.sha256(), 0
    with index.writer(num_threads=1) as writer:
        for listing, instruction, facts in _joined(files, folder / "scratch.sqlite"):
            document = _document(listing, instruction, facts)
            shown.update(document["product"][0])
            hidden.update(document["facts"][0])
            writer.add_document(document)
            count += 1
    (folder / "scratch.sqlite").unlink()
    manifest = Manifest(products=count, shown=shown.hexdigest(), hidden=hidden.hexdigest())
    (folder / "manifest.json").write_text(manifest.model_dump_json())


def _schema() -> tantivy.Schema:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("text", tokenizer_name="english", index_option="freq")
    schema.add_text_field("asin", tokenizer_name="raw", index_option="basic")
    schema.add_text_field("pool", tokenizer_name="raw", index_option="basic")
    schema.add_unsigned_field("lot", fast=True)
    for stored in ("product", "facts", "instruction"):
        schema.add_bytes_field(stored, stored=True)
    return schema.build()


def _document(listing: Listing, instruction: str | None, facts: Facts) -> tantivy.Document:
    product = listing.product()
    document = tantivy.Document(text=product.searchable_text, asin=product.asin)
    # A random but fixed order, in which products are drawn for tasks and ties in a search are broken.
    document.add_unsigned("lot", int(digest(product.asin)[:15], 16))
    document.add_bytes("product", product.model_dump_json().encode())
    document.add_bytes("facts", facts.model_dump_json().encode())
    if instruction and all(product.options.values()):
        document.add_text("pool", "source" if listing.category == SOURCE_CATEGORY else "target")
        document.add_bytes("instruction", instruction.encode())
    return document


def _joined(files: DataFiles, scratch: Path) -> Iterator[tuple[Listing, str | None, Facts]]:
    """Each product with its entries in the other files, which wait on disk so that memory stays flat."""
    with closing(sqlite3.connect(scratch)) as database:
        annotations = _Shelf(database, "annotations", files.annotations, _ANNOTATION)
        nouns = _Shelf(database, "nouns", files.nouns, _NOUNS) if files.nouns else None
        for listing in _listings(files.products):
            annotation = annotations[listing.asin]
            yield listing, annotation.instruction, listing.facts(annotation, nouns[listing.asin] if nouns else None)


def _listings(path: Path) -> Iterator[Listing]:
    """Like upstream, leaves out repeats and the scraper's broken ids."""
    seen = {"nan"}
    for number, entry in enumerate(listed(path), 1):
        asin = entry.get("asin") if isinstance(entry, dict) else None
        if isinstance(asin, str) and (asin in seen or len(asin) > 10):
            continue
        listing = checked(_LISTING, entry, f"{path}: product {number}")
        seen.add(listing.asin)
        yield listing


class _Shelf(Generic[T]):
    """A file's JSON object, looked up by product id."""

    def __init__(self, database: sqlite3.Connection, table: str, path: Path, kind: TypeAdapter[T]) -> None:
        self._database, self._table, self._path, self._kind = database, table, path, kind
        database.execute(f"CREATE TABLE {table} (asin TEXT PRIMARY KEY, entry BLOB)")
        rows = ((asin, orjson.dumps(entry)) for asin, entry in keyed(path))
        database.executemany(f"REPLACE INTO {table} VALUES (?, ?)", rows)

    def __getitem__(self, asin: str) -> T:
        row = self._database.execute(f"SELECT entry FROM {self._table} WHERE asin = ?", (asin,)).fetchone()
        if row is None:
            raise BadInput(f"{self._path} has no entry for the product {asin}. Is it from another catalogue?")
        return checked(self._kind, orjson.loads(row[0]), f"{self._path}: {asin}")
