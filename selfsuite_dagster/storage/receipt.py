"""What is stored about a partition beside its content."""

from typing import NamedTuple

from pydantic import JsonValue

from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.labels import Scope


class Partition(NamedTuple):
    world: str | None = None
    repeat: int | None = None

    @property
    def key(self) -> str | None:
        """As Dagster spells it, with dimensions in the order of their names."""
        return self.world if self.repeat is None else f"{self.repeat}|{self.world}"

    @classmethod
    def from_key(cls, key: str | None) -> "Partition":
        repeat, _, world = (key or "").rpartition("|")
        return cls(world or None, int(repeat) if repeat else None)

    @property
    def phrase(self) -> str:
        """To follow an asset's name in a sentence."""
        repeat = "" if self.repeat is None else f", repeat {self.repeat}"
        return "" if self.world is None else f" for {self.world}{repeat}"


class Address(NamedTuple):
    asset: str
    partition: Partition = Partition()

    def __str__(self) -> str:
        return f"{self.asset}{self.partition.phrase}"


class Fingerprint(Record):
    """All that a partition's content depends on."""

    settings: dict[str, JsonValue]
    models: dict[str, dict[str, JsonValue]]
    """By role."""
    sources: dict[str, str]
    """Hashes of code, prompts, labels and logs, by the names that `status` shows."""
    parents: dict[str, dict[str, str | None]]
    """Content hashes by asset and partition key. None is a parent that a table went without."""

    @property
    def id(self) -> str:
        return digest(self)


class LabelLog(Record):
    source: str
    world: str
    scope: Scope
    version: str
    reads: tuple[str, ...]
    """The task of each label that was read."""


class Log(Record):
    """What computing a partition used."""

    calls: tuple[str, ...] = ()
    """Journal keys, whether paid for or found there."""
    labels: LabelLog | None = None


class Receipt(Record):
    fingerprint: Fingerprint
    content: str
    log: str
    """The hashes under which the content and the `Log` are stored."""
    files: dict[str, str]
    """Hashes of the readable copies, by their path in the experiment's folder."""
