"""WebShop on a generated catalogue: indexing it, opening it again, and confined episodes on it.

python -m benchmarks.webshop --products 100000
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from benchmarks.confined import confined, report
from benchmarks.measure import measure
from tests.support.webshop import listing, webshop

VOCABULARY = np.array([f"w{number:x}" for number in range(300_000)])
LIST_TASKS = "import sys; from tests.support.webshop import webshop; webshop('.', sys.argv[1]).tasks()"


def generated(count: int) -> Iterator[tuple[dict, dict]]:
    """Products of 375 words, as frequent as Zipf's law has them. One in five is clothing, with 48 goals."""
    random = np.random.default_rng(0)
    shares = np.cumsum(1 / np.arange(20, len(VOCABULARY) + 20))
    for number in range(count):
        words = VOCABULARY[np.searchsorted(shares, random.uniform(0, shares[-1], 375))].tolist()
        options = {} if number % 5 else {"color": words[20:26], "size": words[26:34]}
        product = listing(f"P{number}", " ".join(words[:20]), "fashion" if options else "garden", **options)
        product["full_description"] = " ".join(words[34:250])
        product["small_description"] = [" ".join(words[start : start + 25]) for start in range(250, 375, 25)]
        wanted = words[:10]
        yield product, {"attributes": wanted, "instruction": " ".join(wanted), "instruction_attributes": wanted}


def write_catalogue(folder: Path, count: int) -> None:
    """One product at a time, so that this process stays smaller than those it measures."""
    with (
        (folder / "items_shuffle.json").open("w") as products,
        (folder / "items_ins_v2.json").open("w") as annotations,
        (folder / "title_nouns.json").open("w") as nouns,
    ):
        for number, (product, annotation) in enumerate(generated(count)):
            key = f'{"," if number else "{"}"{product["asin"]}":'
            products.write(("," if number else "[") + json.dumps(product))
            annotations.write(key + json.dumps(annotation))
            nouns.write(key + json.dumps(product["name"].split()))
        products.write("]")
        annotations.write("}")
        nouns.write("}")


@click.command()
@click.option("--products", type=click.IntRange(1000), default=100_000, show_default=True)
def main(products: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_catalogue(folder, products)
        click.echo(f"Indexing and listing the tasks: {measure([sys.executable, '-c', LIST_TASKS, folder])}")
        click.echo(f"Listing the tasks again: {measure([sys.executable, '-c', LIST_TASKS, folder])}")
        for what, pattern in {"Data": "*.json", "Index": "runs/.webshop/*/*"}.items():
            click.echo(f"{what}: {sum(file.stat().st_size for file in folder.glob(pattern)) / 1e9:.2f} GB on disk")
        report("Confined, no search remembered", lambda: confined(webshop(".", folder)))


if __name__ == "__main__":
    main()
