"""The result of the ground-truth audit."""

from typing import Literal

from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.labels import Regime, Scope


class LabelsRead(Record):
    asset: str
    world: str
    scope: Scope
    reads: int
    tasks: tuple[str, ...]


class ArmAudit(Record):
    arm: str
    regime: Regime
    paths: tuple[tuple[str, ...], ...]
    """Each chain of assets from a source of labels to the arm's deployment."""
    labels_read: tuple[LabelsRead, ...]
    calls_scanned: int
    unfinished: tuple[str, ...] = ()
    """Partitions that have no current result, and so were not audited."""


class Violation(Record):
    kind: Literal["lineage", "overlap", "leak", "missing_log"]
    arm: str
    detail: str


class Audit(Record):
    arms: tuple[ArmAudit, ...]
    violations: tuple[Violation, ...]
    flags: tuple[str, ...] = ()
    """Limits that the experiment lifted on purpose."""
