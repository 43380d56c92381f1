"""Takes the expert's verdicts, at the terminal or from a sheet. Each is saved as soon as it is given."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click

from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.experiment.sheets import Row, read_sheet, sheet_text
from selfsuite_dagster.records.attempt import Attempt, Attempts
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.text import printable
from selfsuite_dagster.resources.expert_labels import attempt_code

CELL_CHARACTERS = 15_000
"""Excel holds 32,767 in a cell, and counts an emoji as two."""


class Shown(NamedTuple):
    world: str
    attempt: Attempt

    def __str__(self) -> str:
        return f"{self.attempt.task!r} of {self.world}"

    @property
    def text(self) -> str:
        """With control characters spelt out, so that none reaches the terminal or the sheet."""
        lines = self.attempt.transcript().splitlines()
        if state := self.attempt.read_back.text:
            lines += ["[state afterwards]", *(f"    {line}" for line in state.splitlines())]
        return "\n".join(map(printable, lines))


class Labelling:
    def __init__(self, project: Project) -> None:
        self._labels = project.resources.ground_truth.expert
        self._shown = {(each.world, attempt_code(each.attempt)): each for each in _to_label(project)}

    def unlabelled(self) -> list[Shown]:
        verdicts = self._verdicts()
        return [shown for key, shown in self._shown.items() if key not in verdicts]

    def ask(self) -> None:
        waiting = self.unlabelled()
        answers = click.Choice(["y", "yes", "n", "no", "s", "skip", "q", "quit"], case_sensitive=False)
        with suppress(click.Abort):
            for number, shown in enumerate(waiting, start=1):
                click.secho(f"\nAttempt {number} of {len(waiting)}: {shown}", bold=True)
                click.echo(shown.text)
                question = "Did the agent do the task right? [y]es, [n]o, [s]kip, [q]uit"
                answer = click.prompt(question, type=answers, show_choices=False)[0]
                if answer == "q":
                    break
                if answer != "s":
                    self._labels.add(*shown, success=answer == "y")

    def write_sheet(self, path: Path) -> None:
        if path.suffix.lower() != ".csv":
            raise BadInput(f"{path}: the sheet is CSV, and a spreadsheet goes by the name. Use {path.stem}.csv.")
        verdicts = self._verdicts()
        rows = [_row(shown, key[1], verdicts.get(key)) for key, shown in self._shown.items()]
        try:
            with path.open("x", encoding="utf-8-sig", newline="") as file:  # The mark tells Excel that it is UTF-8.
                file.write(sheet_text(rows))
        except FileExistsError:
            raise BadInput(f"{path} exists, and may hold verdicts. Use --read, or name another file.") from None
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}.") from None

    def read_sheet(self, path: Path) -> None:
        """Keep the verdict of every sound row, and then name what is wrong with the others."""
        rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for row in read_sheet(path, ["world", "task", "attempt", "success"]):
            rows[row.cells["world"], row.cells["attempt"]].append(row)
        problems, verdicts = [], self._verdicts()
        for key, same in rows.items():
            try:
                shown = self._matching(key, same)
                if same[0].cells["success"] and same[0].flag("success") != verdicts.get(key):
                    self._labels.add(*shown, success=same[0].flag("success"))
            except BadInput as problem:
                problems.append(str(problem))
        problems += [f"{path}: the label for {shown} is missing." for shown in self.unlabelled()]
        if problems:
            raise BadInput("\n".join([*problems, "Every other verdict is saved."]))

    def _matching(self, key: tuple[str, str], rows: Sequence[Row]) -> Shown:
        row, task, shown = rows[0], rows[0].cells["task"], self._shown.get(key)
        # A spreadsheet rewrites an id such as 007 or 1-2, and then the attempt's code alone decides.
        if not shown or (shown.attempt.task.strip() != task and not shown.attempt.task[0].isdigit()):
            known = any((each.world, each.attempt.task) == (key[0], task) for each in self._shown.values())
            if known:
                raise BadInput(f"{row.place}: the attempt at {task!r} has changed. Label it on a new sheet.")
            raise BadInput(f"{row.place}: unknown task {task!r}: it is no onboarding task of {key[0]!r}.")
        if len(rows) > 1:
            raise BadInput(f"{rows[1].place}: {shown} is there twice, first on line {row.line}.")
        return shown

    def _verdicts(self) -> dict[tuple[str, str], bool]:
        worlds = {world for world, _ in self._shown}
        return {(world, code): ok for world in worlds for code, ok in self._labels.verdicts(world).items()}


def _to_label(project: Project) -> Iterator[Shown]:
    graph, truth = project.graph, project.resources.ground_truth
    addresses = [
        address
        for address in graph.addresses
        if address.asset.startswith("onboarding_attempts")
        and truth.source(str(address.partition.world), "onboarding") == "expert_labels"
    ]
    if not addresses:
        raise BadInput(
            "nothing here needs your labels. They are used by an arm such as `selfsuite_calibrated`, "
            "in a world that has `labels: expert` or no ground truth."
        )
    statuses = project.freshness.survey(graph.lineage(addresses))
    for address in addresses:
        made: Attempts | None = project.current(*address)
        if made is None:
            raise BadInput(f"'{address.partition.world}' has no onboarding attempts yet. Use `selfsuite run` first.")
        if statuses[address].state != "fresh":
            advice = "The next run may replace them, and new attempts need new labels"
            click.echo(f"selfsuite: these attempts are stale ({statuses[address].reason}). {advice}.", err=True)
        yield from (Shown(str(address.partition.world), attempt) for attempt in made.attempts)


def _row(shown: Shown, code: str, success: bool | None) -> dict[str, str]:
    verdict = {True: "yes", False: "no", None: ""}[success]
    row = {"world": shown.world, "task": shown.attempt.task, "attempt": code, "success": verdict}
    text = shown.text
    for number, start in enumerate(range(0, len(text), CELL_CHARACTERS)):
        row[f"transcript_{number + 1}" if number else "transcript"] = text[start : start + CELL_CHARACTERS]
    return row
