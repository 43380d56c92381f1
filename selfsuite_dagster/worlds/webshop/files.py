"""WebShop's data files, read as streams since the full catalogue is gigabytes of JSON."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from selfsuite_dagster.records.errors import BadInput

T = TypeVar("T")


@dataclass(frozen=True)
class DataFiles:
    products: Path
    annotations: Path
    nouns: Path | None
    """The nouns of every title, if they were worked out beforehand."""

    def stamps(self) -> list[tuple[str, int, int]]:
        """Tells, without reading the files, whether they are the ones that an index was built from."""
        paths = [path for path in (self.products, self.annotations, self.nouns) if path]
        return [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]


def find_files(folder: Path) -> DataFiles:
    """The full catalogue if the folder has it, or else the small one."""
    for size in ("", "_1000"):
        if products := _find(folder, f"items_shuffle{size}.json"):
            if annotations := _find(folder, f"items_ins_v2{size}.json"):
                return DataFiles(products, annotations, _find(folder, "title_nouns.json"))
            raise BadInput(f"{folder} has {products.name} but not its instructions, items_ins_v2{size}.json.")
    raise BadInput(f"{folder} has no WebShop catalogue: neither items_shuffle.json nor items_shuffle_1000.json.")


def listed(path: Path) -> Iterator[Any]:
    """The elements of a file's one JSON list."""
    import ijson

    return _stream(path, ijson.items, "item", "list")


def keyed(path: Path) -> Iterator[tuple[str, Any]]:
    """The keys and values of a file's one JSON object."""
    import ijson

    return _stream(path, ijson.kvitems, "", "object")


def checked(kind: TypeAdapter[T], value: object, place: str) -> T:
    try:
        return kind.validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(": ".join([place, *map(str, first["loc"]), first["msg"]])) from None


def _find(folder: Path, name: str) -> Path | None:
    return next((path for path in (folder / name, folder / f"{name}.gz") if path.is_file()), None)


def _stream(path: Path, parse: Callable[..., Iterator[Any]], prefix: str, shape: str) -> Iterator[Any]:
    import ijson

    count = 0
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            for value in parse(file, prefix, use_float=True):
                count += 1
                yield value
    except (ijson.JSONError, OSError, EOFError, UnicodeError, zlib.error) as error:
        cause = str(error).splitlines()[0]
        raise BadInput(f"{path} cannot be read as UTF-8 JSON after {count} entries: {cause}") from None
    if not count:
        raise BadInput(f"{path} should hold one JSON {shape} that is not empty.")
