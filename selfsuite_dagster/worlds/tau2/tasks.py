"""Reads a tau2 task file without importing tau2, and refuses a wrong one."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field

from selfsuite_dagster.experiment.validation import validated
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds.recorded.streams import is_json_list, json_items

Party = Literal["assistant", "user"]
Basis = Literal["DB", "ENV_ASSERTION", "ACTION", "COMMUNICATE", "NL_ASSERTION"]


class _Part(Record):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)


class Instructions(_Part):
    domain: str
    reason_for_call: str
    known_info: str | None = None
    unknown_info: str | None = None
    task_instructions: str


class Scenario(_Part):
    persona: str | None = None
    instructions: Instructions | str


class FunctionCall(_Part):
    env_type: Party
    func_name: str
    arguments: dict[str, Any]


class InitialState(_Part):
    initialization_data: dict[str, dict[str, Any] | None] | None = None
    initialization_actions: tuple[FunctionCall, ...] | None = None
    message_history: tuple[Any, ...] | None = None


class Assertion(FunctionCall):
    assert_value: bool = True


class Action(_Part):
    requestor: Party = "assistant"
    name: str
    arguments: dict[str, Any]
    compare_args: tuple[str, ...] | None = None


class Criteria(_Part):
    # A misspelt key would otherwise drop a check without a word.
    model_config = ConfigDict(extra="forbid")

    actions: tuple[Action, ...] | None = None
    env_assertions: tuple[Assertion, ...] | None = None
    communicate_info: tuple[str, ...] | None = None
    nl_assertions: tuple[str, ...] | None = None
    reward_basis: tuple[Basis, ...] = ("DB", "COMMUNICATE")


class Entry(_Part):
    """One task as the file has it."""

    id: str = Field(min_length=1)
    user_scenario: Scenario
    initial_state: InitialState | None = None
    user_tools: tuple[str, ...] | None = None
    """Narrows the customer's tools."""
    description: dict[str, Any] | None = None
    ticket: str | None = None
    evaluation_criteria: Criteria | None


def read_tasks(path: Path, domain: str) -> dict[str, Entry]:
    """By id. As in tau2, a `split_<name>.json` beside the file narrows it to the split `base`."""
    entries: dict[str, Entry] = {}
    for number, written in _written(path):
        try:
            entry = _checked(validated(Entry, written), domain)
            if entries.setdefault(entry.id, entry) is not entry:
                raise BadInput(f"the id '{entry.id}' is used twice")
        except BadInput as error:
            raise BadInput(f"{path}, task number {number}: {error}") from None
    if not entries:
        raise BadInput(f"{path} holds no tau2 tasks. It should be a JSON list of them, or have one under `tasks`.")
    return entries


def _written(path: Path) -> Iterator[tuple[int, Any]]:
    split = path.with_name(f"split_{path.name.removesuffix('.gz')}")
    base = set(map(str, json_items(split, "base.item"))) if split.exists() else None
    # In a results file, reading stops where the tasks end.
    listed = json_items(path, "item") if is_json_list(path) else next(json_items(path, "tasks"), None) or ()
    for number, written in enumerate(listed if isinstance(listed, Iterable) else (), start=1):
        if not base or not isinstance(written, dict) or str(written.get("id")) in base:
            yield number, written


def _checked(entry: Entry, domain: str) -> Entry:
    instructions = entry.user_scenario.instructions
    if isinstance(instructions, Instructions) and instructions.domain != domain:
        raise BadInput(f"it is a task of the domain {instructions.domain}, not of {domain}")
    if entry.initial_state and entry.initial_state.message_history:
        raise BadInput("initial_state.message_history: a task cannot start in the middle of a conversation")
    return entry
