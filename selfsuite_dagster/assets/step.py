"""How an asset is declared, once, for both Dagster and the refresh job."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from selfsuite_dagster.experiment.arm import Arm
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.labels import Provenance, Scope
from selfsuite_dagster.records.task import Task, TaskSplit
from selfsuite_dagster.resources.ground_truth import ScopedTruth
from selfsuite_dagster.resources.worlds import Worlds
from selfsuite_dagster.storage.receipt import Partition
from selfsuite_dagster.worlds.protocol import World

if TYPE_CHECKING:
    from selfsuite_dagster.assets.logs import Logs

T = TypeVar("T", bound=Record)


class Markdown(str):
    """Metadata that the UI renders. Text from models, tools or users goes in through `fenced`."""


def fenced(text: str) -> str:
    """Text as a Markdown code block that nothing inside it can close."""
    return "\n".join(f"    {line}" for line in text.splitlines() or [""]) + "\n"


Metadata = Mapping[str, str | int | float | bool | Markdown | list[dict[str, Any]] | None]
"""A list of rows is shown as a table."""


@dataclass(frozen=True)
class Place:
    """One partition's view of the experiment and its worlds."""

    experiment: Experiment
    worlds: Worlds
    partition: Partition

    @property
    def world_name(self) -> str:
        assert self.partition.world is not None
        return self.partition.world

    @property
    def world(self) -> World:
        return self.worlds.world(self.world_name)

    @property
    def world_settings(self) -> WorldSettings:
        return self.experiment.worlds[self.world_name]

    @property
    def split(self) -> TaskSplit:
        return self.worlds.split(self.world_name)

    def tasks(self, ids: Sequence[str]) -> tuple[Task, ...]:
        return self.worlds.tasks(self.world_name, ids)

    @property
    def planned_ids(self) -> tuple[str, ...]:
        """The scored tasks of this repeat."""
        assert self.partition.repeat is not None
        return self.worlds.planned_ids(self.world_name, self.partition.repeat)

    @property
    def source(self) -> "Place":
        """The place of the world that holds this world's source tasks, which may be itself."""
        return Place(self.experiment, self.worlds, Partition(self.world_settings.source.world or self.world_name))


class LabelAccess(NamedTuple):
    """The labels that an asset may read. With the scope `source`, the tasks are those of `place.source`."""

    scope: Scope
    tasks: Callable[[Place], Sequence[str]]


@dataclass(frozen=True)
class Inputs(Place, ABC):
    """All that an asset's body can reach."""

    model: Model
    """Has the declared roles only, and this partition's seed, world and repeat as its sample."""

    @abstractmethod
    def read(self, parent: "Step[T]") -> T:
        """The one partition of a declared parent that this partition rests on."""

    @abstractmethod
    def read_all(self, parent: "Step[T]") -> dict[Partition, T]:
        """Every finished partition of a declared parent that this partition rests on."""

    @abstractmethod
    def unfinished(self, parent: "Step[Any]") -> list[Partition]:
        """The partitions of a declared parent that `read_all` lacks."""

    @property
    @abstractmethod
    def truth(self) -> ScopedTruth:
        """Ground truth, for an asset that declares `labels`."""

    @property
    @abstractmethod
    def logs(self) -> "Logs":
        """The journal and each partition's log, for an asset that declares `reads_logs`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Step(Generic[T]):
    """An asset. Steps with the same key are the same asset, however often they are built."""

    key: str
    group: Literal["world", "self_design", "onboarding", "judge_evolution", "deploy", "scoring", "analysis"]
    description: str
    grain: Literal["experiment", "world", "repeat"]
    """Partitioned by nothing, by world, or by world and repeat."""
    output: type[T]
    body: Callable[[Inputs], Awaitable[T]]
    parents: tuple["Step[Any]", ...] = ()
    worlds: tuple[str, ...] = ()
    """Where it must exist. It also exists wherever a child needs it."""
    settings: Callable[[Place], Mapping[str, object]] = lambda place: {}
    """All else that the body depends on, by the names that `status` shows when one changes."""
    code: tuple[str, ...] = ()
    """The files and folders of this package that it runs, beside the module that declares it."""
    roles: tuple[Role, ...] = ()
    """The roles that it may call. Their models and prompts enter its fingerprint."""
    arm: Arm | None = None
    """Whose models and seed it uses."""
    labels: LabelAccess | None = None
    imported: Provenance | None = None
    """The labels behind a pinned file that it reads."""
    table: bool = False
    """It sums up whichever parents finished, and asks for no partition that the arms do not need."""
    reads_logs: bool = False
    """It reads the journal and the logs of its lineage, which then enter its fingerprint."""
    show: Callable[[T], Metadata] = lambda value: {}
    files: Callable[[T], Mapping[str, str | bytes]] = lambda value: {}
    """Readable copies to keep in the experiment's folder, by path. `{partition}` in a path is filled in."""

    def seed(self, experiment: Experiment) -> int | str:
        own = self.arm.seed if self.arm else None
        return experiment.seed if own is None else f"{experiment.seed}/{own}"
