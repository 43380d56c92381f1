"""The files of an export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import field_serializer

from selfsuite_dagster.experiment.model import ModelSettings, Role
from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.labels import Provenance
from selfsuite_dagster.records.memory import Lessons, Playbook
from selfsuite_dagster.records.suite import Suite
from selfsuite_dagster.records.task import Materials
from selfsuite_dagster.storage.files import write_whole
from selfsuite_dagster.suite.files import R, frozen_text, read_frozen, read_suite


class Manifest(Record):
    """How the experiment ran the arm."""

    arm: RetryArm
    models: dict[Role, ModelSettings]
    max_steps: int | None
    tool_timeout_seconds: float
    materials: Materials

    @property
    def can_be_wrapped(self) -> bool:
        return self.arm.gate not in ("evolved", "random")

    @field_serializer("arm", "models")
    def _as_written(self, value: RetryArm | dict[Role, ModelSettings]) -> dict[str, Any]:
        """A key that is left out can differ from one that is null: a judge's temperature is then 0."""
        if isinstance(value, RetryArm):
            return value.model_dump(mode="json", exclude_defaults=True)
        return {role: model.model_dump(mode="json", exclude_unset=True) for role, model in value.items()}


_NAMES = {Manifest: "arm.yaml", Suite: "suite.yaml", Lessons: "lessons.yaml", Playbook: "playbook.yaml"}


@dataclass(frozen=True)
class Contents:
    folder: Path

    def write(self, record: Record, provenance: Provenance) -> Path:
        path = self.folder / _NAMES[type(record)]
        write_whole(path, frozen_text(record, provenance).encode())
        return path

    def read(self, kind: type[R]) -> tuple[R, Provenance]:
        path = self.folder / _NAMES[kind]
        record, provenance = read_suite(path) if kind is Suite else read_frozen(path, kind)
        if provenance.regime == "oracle":
            raise BadInput(f"{path}: its regime is `oracle`, which is never deployable")
        assert isinstance(record, kind)
        return record, provenance
