"""Reads anyone's results: tables of arm, repeat, task and reward, and tau-bench and tau2 files."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from selfsuite_dagster.analysis.pairing import Cell
from selfsuite_dagster.experiment.sheets import Row, check_size, column_name, read_sheet
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds.recorded.formats import read_recordings
from selfsuite_dagster.worlds.recorded.streams import is_json_list, is_jsonl, json_items, json_lines

COLUMNS = ("arm", "repeat", "task", "reward")
MAX_PARQUET_ROWS = 5_000_000
_OF_TRANSCRIPTS = {"traj", "messages", "steps"}


class Result(NamedTuple):
    place: str
    arm: str
    cell: Cell
    group: str
    reward: float


def read_results(paths: Sequence[Path]) -> list[Result]:
    if len({path.resolve() for path in paths}) < len(paths):
        raise BadInput("A file is given twice.")
    recorded = _as_arms({path: list(_recorded(path)) for path in paths if _holds_transcripts(path)})
    results: list[Result] = []
    for path in paths:
        if not (found := recorded.get(path) or [_result(row) for row in _rows(path)]):
            raise BadInput(f"{path} holds no results.")
        results += found
    _check(results)
    return results


def _as_arms(files: dict[Path, list[Result]]) -> dict[Path, list[Result]]:
    """A file of transcripts is an arm of its own name. Files of several domains are joined by their agent's model."""
    runs = Counter(run for found in files.values() for run in {(each.arm, each.cell.world) for each in found})
    if len({world for _, world in runs}) > 1 and all(agent and count == 1 for (agent, _), count in runs.items()):
        return files
    names = {path: Path(path.name.removesuffix(".gz")).stem for path in files}
    if len(set(names.values())) < len(names):
        names = {path: str(path) for path in files}
    return {path: [each._replace(arm=names[path]) for each in found] for path, found in files.items()}


def _is_json(path: Path) -> bool:
    return is_jsonl(path) or path.name.lower().endswith((".json", ".json.gz"))


def _holds_transcripts(path: Path) -> bool:
    if not _is_json(path):
        return False
    if not is_jsonl(path) and not is_json_list(path):
        return True
    _, first = next(_json_records(path), (0, None))
    return isinstance(first, dict) and "arm" not in first and bool(_OF_TRANSCRIPTS & first.keys())


def _recorded(path: Path) -> Iterator[Result]:
    seen: Counter[str] = Counter()
    for each in read_recordings(path):
        task, trial, world = each.transcript.task, each.transcript.trial, each.domain or ""
        if each.reward is None:
            raise BadInput(f"{each.place}: task {task!r} has no reward. Score it, or take it out.")
        cell = Cell(str(seen[task] if trial is None else trial), world, task)
        seen[task] += 1
        yield Result(each.place, each.agent or "", cell, world, each.reward)


def _rows(path: Path) -> Iterator[Row]:
    if path.suffix.lower() == ".parquet":
        return (_row(path, *numbered) for numbered in enumerate(_parquet_records(path), start=1))
    if _is_json(path):
        check_size(path)
        return (_row(path, *numbered) for numbered in _json_records(path))
    return read_sheet(path, COLUMNS)


def _json_records(path: Path) -> Iterator[tuple[int, Any]]:
    return json_lines(path) if is_jsonl(path) else enumerate(json_items(path, "item"), start=1)


def _parquet_records(path: Path) -> Iterator[Mapping[str, Any]]:
    import polars as pl

    check_size(path)
    try:
        frame = pl.scan_parquet(path, glob=False)
        if frame.select(pl.len()).collect().item() > MAX_PARQUET_ROWS:
            raise BadInput(f"{path} has more than the limit of {MAX_PARQUET_ROWS:,} rows.")
        wanted = [name for name in frame.collect_schema() if column_name(name) in (*COLUMNS, "world", "group")]
        return frame.select(wanted).collect().iter_rows(named=True)
    except pl.exceptions.PolarsError as error:
        raise BadInput(f"{path} cannot be read as Parquet: {error}") from None


def _row(path: Path, line: int, record: object) -> Row:
    if not isinstance(record, dict):
        raise BadInput(f"{path}, line {line}: expected an object with {', '.join(COLUMNS)}.")
    cells = {column_name(key): "" if value is None else str(value).strip() for key, value in record.items()}
    if missing := [column for column in COLUMNS if column not in cells]:
        raise BadInput(f"{path}, line {line}: no '{missing[0]}'. Each row needs {', '.join(COLUMNS)}.")
    return Row(path, line, cells)


def _result(row: Row) -> Result:
    arm, repeat, task = (_name(row.text(column)) for column in ("arm", "repeat", "task"))
    world, group = (_name(row.cells.get(column, "")) for column in ("world", "group"))
    return Result(row.place, arm, Cell(repeat, world or group, task), group or world, row.number("reward"))


def _name(cell: str) -> str:
    """Names that look alike must pair, and a spreadsheet or a data frame may have turned 3 into 3.0."""
    return re.sub(r"^([0-9]+)[.,]0$", r"\1", " ".join(unicodedata.normalize("NFC", cell).split()))


def _check(results: Sequence[Result]) -> None:
    first: dict[tuple[str, Cell], Result] = {}
    groups: dict[str, str] = {}
    arms: dict[str, str] = {}
    for each in results:
        if (spelling := arms.setdefault(each.arm.casefold(), each.arm)) != each.arm:
            raise BadInput(f"{each.place}: the arm {each.arm!r} is spelled {spelling!r} elsewhere.")
        if not 0 <= each.reward <= 1:
            raise BadInput(f"{each.place}: the reward is {each.reward:g}. Write it from 0 to 1, or with a % sign.")
        if (earlier := first.setdefault((each.arm, each.cell), each)) is not each:
            what = f"task {each.cell.task!r} of arm {each.arm!r} and repeat {each.cell.repeat!r}"
            raise BadInput(
                f"{each.place}: {what} is also at {earlier.place}. If the worlds differ, add a 'world' column."
            )
        if groups.setdefault(each.cell.world, each.group) != each.group:
            raise BadInput(f"{each.place}: the world {each.cell.world!r} is in two groups.")
