"""A suite or a memory as a YAML file that a person can read and edit, with the labels that it rests on."""

import io
from pathlib import Path
from typing import Any, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from selfsuite_dagster.experiment.file import read_yaml
from selfsuite_dagster.experiment.validation import validated
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.labels import Provenance
from selfsuite_dagster.records.suite import Suite

R = TypeVar("R", bound=Record)

_HEADING = "# Edit freely, but keep `provenance`: it says which labels went into this file.\n"


def read_suite(path: Path) -> tuple[Suite, Provenance]:
    return read_frozen(path, Suite)


def frozen_text(record: Record, provenance: Provenance) -> str:
    yaml, text = YAML(pure=True), io.StringIO()
    yaml.width = 1_000_000  # A folded line is harder to edit than a long one.
    yaml.dump(_readable({"provenance": provenance.model_dump(mode="json")} | record.model_dump(mode="json")), text)
    return _HEADING + text.getvalue()


def read_frozen(path: Path, kind: type[R]) -> tuple[R, Provenance]:
    try:
        written = read_yaml(path)
        if not isinstance(written, dict):
            raise BadInput(f"expected keys with values, such as `provenance` and `{next(iter(kind.model_fields))}`")
        provenance = _provenance(written.pop("provenance", None))
        return validated(kind, written), provenance
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def _provenance(written: Any) -> Provenance:
    if not isinstance(written, dict) or "regime" not in written:
        raise BadInput(
            "provenance: say which labels went into this file. With none, write `provenance: {regime: label-free}`;"
            " otherwise give the `regime` and the `labelled_tasks`."
        )
    provenance = validated(Provenance, written, "provenance")
    if provenance.regime == "label-free" and provenance.labelled_tasks:
        raise BadInput("provenance: a file with `labelled_tasks` is not label-free")
    if provenance.regime != "label-free" and "labelled_tasks" not in written:
        raise BadInput("provenance.labelled_tasks: list the labelled tasks, so that none of them is scored")
    return provenance


def _readable(value: Any) -> Any:
    """Text of several lines as a block, wherever a block keeps it exactly."""
    if isinstance(value, dict):
        return {key: _readable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_readable(item) for item in value]
    if not isinstance(value, str) or value.isprintable():
        return value
    plain = value.replace("\n", "").isprintable() and not value[0].isspace() and not value.endswith("\n\n")
    return LiteralScalarString(value) if plain else DoubleQuotedScalarString(value)
