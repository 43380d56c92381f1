"""The expert's verdicts. They are the user's own work, so they lie beside the experiment file and are only added to."""

from collections.abc import Sequence
from pathlib import Path

from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.validation import validated
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.errors import Waiting
from selfsuite_dagster.records.labels import Label, Labels
from selfsuite_dagster.worlds.recorded.streams import json_lines


class _Entry(Record):
    task: str
    attempt: str
    success: bool


def attempt_code(attempt: Attempt) -> str:
    """Names what the expert was shown. It starts with letters, so that no spreadsheet takes it for a number."""
    return "at-" + digest(attempt.task, attempt.request, attempt.transcript(), attempt.read_back.text)[:12]


class ExpertLabels:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment

    def path(self, world: str) -> Path:
        return self._experiment.folder / "labels" / self._experiment.name / f"{world}.jsonl"

    def fingerprint(self, world: str) -> str:
        return digest(self.verdicts(world))

    def verdicts(self, world: str) -> dict[str, bool]:
        """The latest verdict on each attempt, by its code."""
        path = self.path(world)
        lines = json_lines(path) if path.exists() else ()
        entries = (validated(_Entry, entry, f"{path}, line {number}") for number, entry in lines)
        return {entry.attempt: entry.success for entry in entries}

    def add(self, world: str, attempt: Attempt, success: bool) -> None:
        path = self.path(world)
        path.parent.mkdir(parents=True, exist_ok=True)
        entry = _Entry(task=attempt.task, attempt=attempt_code(attempt), success=success)
        with path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            line_break = b"" if file.read() in (b"", b"\n") else b"\n"  # An editor may have dropped the last one.
            file.write(line_break + entry.model_dump_json().encode() + b"\n")

    def read(self, world: str, attempts: Sequence[Attempt]) -> Labels:
        verdicts = self.verdicts(world)
        if missing := [attempt.task for attempt in attempts if attempt_code(attempt) not in verdicts]:
            raise Waiting(
                f"waiting for labels: {len(missing)} of the {len(attempts)} onboarding attempts of '{world}' have none"
                f" ({', '.join(missing[:5])}{', ...' * (len(missing) > 5)}). Enter them with `selfsuite label FILE`,"
                " or `selfsuite label FILE --sheet labels.csv`, then run again."
            )
        successes = [(attempt.task, verdicts[attempt_code(attempt)]) for attempt in attempts]
        return Labels(labels=tuple(Label(task=task, reward=float(ok), success=ok) for task, ok in successes))
