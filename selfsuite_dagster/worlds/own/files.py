"""A user's policy and task file."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, JsonValue, model_validator

from selfsuite_dagster.experiment.sheets import check_size, column_name, read_sheet, read_text
from selfsuite_dagster.experiment.validation import validated
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds.recorded.streams import is_jsonl, json_lines

MAX_POLICY_BYTES = 1_000_000


class WrittenTask(Record):
    """The columns of a task that the world may use. Every other column is ground truth."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str = Field(min_length=1)
    instruction: str = ""
    scenario: str = ""
    """For a simulated customer, in place of an instruction."""
    setup: JsonValue = None
    """For the function or server that makes the state."""

    @model_validator(mode="after")
    def _one_way_to_start(self) -> "WrittenTask":
        if bool(self.instruction) == bool(self.scenario):
            raise ValueError("give either an `instruction` or a customer's `scenario`")
        return self


def read_policy(path: Path) -> str:
    if not (policy := read_text(path, MAX_POLICY_BYTES).strip()):
        raise BadInput(f"{path} is empty.")
    return policy


def read_tasks(path: Path) -> Iterator[tuple[WrittenTask, dict[str, Any]]]:
    """Each task, and apart from it the rest of its columns."""
    places: dict[str, str] = {}
    for place, columns in _rows(path):
        known = {name: columns.pop(name) for name in WrittenTask.model_fields if name in columns}
        _refuse_misspelt(place, columns, known)
        try:
            task = validated(WrittenTask, {name: value for name, value in known.items() if value not in (None, "")})
        except BadInput as error:
            raise BadInput(f"{place}: {str(error).removeprefix('top level: ')}") from None
        if places.setdefault(task.id, place) != place:
            raise BadInput(f"{place}: the id '{task.id}' is already used at {places[task.id]}.")
        yield task, columns
    if not places:
        raise BadInput(f"{path} holds no tasks.")


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    if path.suffix.lower() in (".csv", ".tsv"):
        yield from ((row.place, dict(row.cells)) for row in read_sheet(path, ["id"]))
    elif is_jsonl(path):
        check_size(path)
        for number, row in json_lines(path):
            if not isinstance(row, dict):
                raise BadInput(f'{path}, line {number}: expected an object, such as {{"id": ..., "instruction": ...}}.')
            yield f"{path}, line {number}", {_key(name): value for name, value in row.items()}
    else:
        raise BadInput(f"{path}: a task file is named *.jsonl or *.csv.")


def _key(name: str) -> str:
    """Our own keys may come in any case. The user's stay as they are."""
    return column_name(name) if column_name(name) in WrittenTask.model_fields else name


def _refuse_misspelt(place: str, others: dict[str, Any], known: dict[str, Any]) -> None:
    """A misspelt `setup` would otherwise pass for ground truth, and the task would run without it."""
    if "setup" not in known and (close := difflib.get_close_matches("setup", others, n=1, cutoff=0.9)):
        raise BadInput(f"{place}: unknown column '{close[0]}'. Did you mean 'setup'?")
