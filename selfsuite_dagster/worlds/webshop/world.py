"""WebShop with JET's shift: clothing is the source, and every other category the target."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.records.task import Materials, Task
from selfsuite_dagster.worlds.extras import require_extra
from selfsuite_dagster.worlds.programs import Episode, ProgramKit, ProgramWorld, read_kit
from selfsuite_dagster.worlds.webshop.episode import ShoppingEpisode
from selfsuite_dagster.worlds.webshop.files import DataFiles, find_files
from selfsuite_dagster.worlds.webshop.goals import goal_for, sample_combinations

if TYPE_CHECKING:
    from selfsuite_dagster.worlds.webshop.catalogue import Catalogue

TAGGER = "en_core_web_sm"


class Options(Record):
    data: Path
    """The folder with upstream's data files."""
    index: Path = Path("runs/.webshop")
    """Where the index is kept."""
    tasks_per_pool: int = Field(1200, ge=1, le=100_000)
    """The most source tasks to draw from the catalogue, and the most target tasks."""
    goals_per_product: int = Field(1, ge=1)


class WebShop(ProgramWorld):
    def __init__(self, files: DataFiles, cache: Path, options: Options, max_steps: int) -> None:
        self.files, self._cache, self._options, self.max_steps = files, cache, options, max_steps

    @cached_property
    def catalogue(self) -> "Catalogue":
        from selfsuite_dagster.worlds.webshop.catalogue import Catalogue
        from selfsuite_dagster.worlds.webshop.indexing import built_index

        return Catalogue(built_index(self.files, self._cache))

    @property
    def fingerprint(self) -> str:
        code = [code_digest(f"worlds/webshop/{name}.py") for name in ("product", "indexing", "catalogue", "episode")]
        return digest(code, version("tantivy"), self.catalogue.manifest.shown, self.max_steps)

    def tasks(self) -> Sequence[Task]:
        return self._tasks

    def materials(self) -> Materials:
        summary = "A shopper searches an online shop, picks a product and its options to meet a request, and buys it."
        size = f"{self.catalogue.manifest.products} products"
        return Materials(summary=summary, policy="", has_read_back=False, version=size)

    def kit(self) -> ProgramKit:
        return read_kit(Path(__file__).parent / "kit")

    def start(self, task: Task) -> Episode:
        return ShoppingEpisode(self.catalogue, task.instruction, self.max_steps)

    @cached_property
    def _tasks(self) -> Sequence[Task]:
        most = self._options.tasks_per_pool
        return [*islice(self._pool("source"), most), *islice(self._pool("target"), most)]

    def _pool(self, pool: Literal["source", "target"]) -> Iterator[Task]:
        """Products are drawn evenly, where drawing goals would favour the few with hundreds of sizes and colours."""
        for product, instruction in self.catalogue.with_instructions(pool, self._options.tasks_per_pool):
            for combination in sample_combinations(product, self._options.goals_per_product):
                request = goal_for(product, combination).request(instruction)
                yield Task(id=f"{product.asin}-{combination}", instruction=request, pool=pool, cluster=product.asin)


def load(options: Options, settings: WorldSettings, folder: Path) -> WebShop:
    require_extra("webshop", "ijson", "spacy", "tantivy", "thefuzz")
    files = find_files(folder / options.data.expanduser())
    if files.nouns is None and not find_spec(TAGGER):
        raise BadInput(
            f"WebShop's reward needs the nouns of each title. Run `python -m spacy download {TAGGER}`, "
            f"or put title_nouns.json in {files.products.parent}."
        )
    return WebShop(files, folder / options.index.expanduser(), options, settings.max_steps or WebShop.max_steps)
