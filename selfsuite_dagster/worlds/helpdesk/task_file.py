"""A JSONL file of helpdesk tasks, in place of the generated ones."""

from pathlib import Path
from typing import Self, TypeVar

from pydantic import JsonValue, ValidationError, model_validator

from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds.helpdesk.shop import Case

MAX_MEGABYTES = 50


class Line(Case):
    truth: JsonValue
    """Opaque here: only `truth.py` reads it."""

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if not (self.id.strip() and self.scenario.strip()):
            raise ValueError("the id and the scenario must not be blank")
        if strays := {order.customer_id for order in self.orders} - {account.customer_id for account in self.accounts}:
            raise ValueError(f"an order belongs to {min(strays)}, who has no account")
        if len({order.order_id for order in self.orders}) < len(self.orders):
            raise ValueError("two orders have the same id")
        return self


L = TypeVar("L", bound=Case)


def read_lines(path: Path, kind: type[L]) -> dict[str, L]:
    lines: dict[str, L] = {}
    for number, text in enumerate(_text(path).split("\n"), start=1):
        if text.strip():
            line = _parsed(text, kind, f"{path}, line {number}")
            if lines.setdefault(line.id, line) is not line:
                raise BadInput(f"{path}, line {number}: the id {line.id!r} is used twice.")
    if not lines:
        raise BadInput(f"{path} holds no tasks.")
    return lines


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1_000_000:
            raise BadInput(f"{path} is over the limit of {MAX_MEGABYTES} MB for helpdesk tasks.")
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise BadInput(f"{path} cannot be read as UTF-8 text: {error}") from None


def _parsed(text: str, kind: type[L], place: str) -> L:
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        raise BadInput(f"{place}: {key}: {fault['msg']}" if key else f"{place}: {fault['msg']}") from None
