"""Reads users' tables as spreadsheets save them, and writes tables in which text stays text."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from selfsuite_dagster.records.base import repeated
from selfsuite_dagster.records.errors import BadInput

MAX_BYTES = 200_000_000
HEADER_WITHIN = 30
"""How many rows, such as a title, may stand above the header."""

_YES = ("yes", "y", "true", "1", "pass", "passed")
_NO = ("no", "n", "false", "0", "fail", "failed")
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]{1,2})?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
# A spreadsheet in another locale starts a new cell after a semicolon, a tab or a line break, too.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=['"]*[=+\-@])|^(?='* +[=+\-@])""")
_GUARD = re.compile(r"""(?:^|(?<=[;\t\r\n]))'(?=['"]*[=+\-@])|^'(?='* +[=+\-@])""")


@dataclass(frozen=True, slots=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]
    """By column name, in lower case with underscores for spaces."""
    decimal_mark: str = "."
    """The mark that goes with the file's delimiter."""

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    def text(self, column: str) -> str:
        """A cell that must not be empty."""
        if not self.cells.get(column):
            raise BadInput(f"{self.place}: '{column}' is empty.")
        return self.cells[column]

    def number(self, column: str) -> float:
        """A number with either decimal mark, a percentage, or yes and no as 1 and 0."""
        text = self.text(column)
        if text.lower() in _YES + _NO:
            return float(text.lower() in _YES)
        digits = text.replace("−", "-").removesuffix("%").strip()
        if not _NUMBER.fullmatch(digits):
            raise BadInput(f"{self.place}: '{column}' is {text[:40]!r}, which is not a plain number or yes or no.")
        if (grouped := _THOUSANDS.fullmatch(digits)) and grouped[1] != self.decimal_mark:
            whole, decimal = digits.replace(grouped[1], ""), digits.replace(grouped[1], self.decimal_mark)
            raise BadInput(f"{self.place}: '{column}' is {text!r}, which is ambiguous. Write {whole} or {decimal}.")
        return float(digits.replace(",", ".")) / (100 if text.endswith("%") else 1)

    def flag(self, column: str) -> bool:
        text = self.text(column)
        word = re.sub(r"(?<=^[01])[.,]0+$", "", text.lower())
        if word not in _YES + _NO:
            raise BadInput(f"{self.place}: '{column}' is {text[:40]!r}. Write yes or no.")
        return word in _YES


def read_sheet(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """The rows below the first one that names all these columns. Other columns come along; blank rows do not."""
    text = read_text(path)
    csv.field_size_limit(MAX_BYTES)
    delimiter, header_line, names = _header(path, text, columns)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if line > header_line and any(map(str.strip, cells)) and _names(cells) != names:
                yield Row(path, line, _by_name(names, cells, f"{path}, line {line}"), "," if delimiter == ";" else ".")
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{path}, line {line}: the quotes in this row are broken ({error}).") from None


def check_size(path: Path, max_bytes: int = MAX_BYTES) -> None:
    if not path.is_file():
        raise BadInput(f"There is no file {path}.")
    if path.stat().st_size > max_bytes:
        raise BadInput(f"{path} is larger than the limit of {max_bytes / 1e6:,g} MB.")


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """A user's text file."""
    check_size(path, max_bytes)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8; in a spreadsheet, as 'CSV UTF-8'.") from None
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None


def sheet_text(rows: Sequence[Mapping[str, object]]) -> str:
    """CSV in which no text can be taken for a formula. `read_sheet` takes the guarding apostrophes off again."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    table: list[Sequence[object]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    text = io.StringIO()
    csv.writer(text).writerows([_FORMULA.sub("'", c) if isinstance(c, str) else c for c in cells] for cells in table)
    return text.getvalue()


def column_name(heading: str) -> str:
    return "_".join(heading.lower().split())


def _names(cells: Sequence[str]) -> list[str]:
    return [column_name(cell[:200]) for cell in cells]


def _header(path: Path, text: str, columns: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter, and the last line and the names of the header."""
    candidates = []
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text[:1_000_000]), delimiter=delimiter, skipinitialspace=True)
        candidates += [(delimiter, reader.line_num, _names(cells)) for cells in islice(reader, HEADER_WITHIN)]
    if not candidates:
        raise BadInput(f"{path} is empty.")
    delimiter, line, names = min(candidates, key=lambda found: (len(set(columns) - set(found[2])), found[1]))
    if missing := [column for column in columns if column not in names]:
        raise BadInput(f"{path}, line {line}: no column '{missing[0]}'. The header needs {', '.join(columns)}.")
    if doubled := repeated(filter(None, names)):
        raise BadInput(f"{path}, line {line}: two columns are named '{doubled[0]}'.")
    return delimiter, line, names


def _by_name(names: Sequence[str], cells: Sequence[str], place: str) -> dict[str, str]:
    named = max(index for index, name in enumerate(names) if name) + 1
    if any(map(str.strip, cells[named:])):
        raise BadInput(f"{place}: more cells than the header has names. Quote any cell that holds the delimiter.")
    padded = [*cells, *[""] * (named - len(cells))]
    return {name: _GUARD.sub("", cell).strip() for name, cell in zip(names, padded, strict=False) if name}
