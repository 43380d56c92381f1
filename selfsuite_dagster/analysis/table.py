"""A table, how its numbers are written, and its forms: plain text, CSV, Markdown and LaTeX."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from selfsuite_dagster.experiment.sheets import sheet_text
from selfsuite_dagster.records.analysis import Estimate
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.text import aligned, printable

R = TypeVar("R", bound=Record)
UNKNOWN = "–"
NOTE = "Note"

_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    **{character: f"${character}$" for character in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "Δ": r"$\Delta$",
    "τ": r"$\tau$",
    "−": "$-$",
    "–": "--",
}


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    shown: Sequence[Mapping[str, str]]
    """Rounded for reading, by heading."""
    records: Sequence[Record]
    """In full, for the CSV."""
    notices: Sequence[str] = ()

    @property
    def footnotes(self) -> list[str]:
        return [f"{mark} {note}" for note, mark in self._marks.items()]

    @property
    def _marks(self) -> dict[str, str]:
        notes = dict.fromkeys(row[NOTE] for row in self.shown if row.get(NOTE))
        return {note: f"({number})" for number, note in enumerate(notes, start=1)}

    @property
    def lines(self) -> list[list[str]]:
        """The headings, then the rows. Empty columns are left out, and a row's note becomes a footnote."""
        headings = list(dict.fromkeys(heading for row in self.shown for heading in row))
        headings = [heading for heading in headings if any(row.get(heading) for row in self.shown)]
        marks = self._marks
        rows = ({**row, NOTE: marks.get(row.get(NOTE, ""), "")} for row in self.shown)
        return [headings, *([row.get(heading, UNKNOWN) for heading in headings] for row in rows)]

    def text(self) -> str:
        return "\n".join([self.title, *aligned(self.lines), *map(printable, self.footnotes)])

    def csv(self) -> str:
        notice = {"notice": " ".join(self.notices)} if self.notices else {}
        return sheet_text([flat(record.model_dump()) | notice for record in self.records])

    def markdown(self) -> str:
        head, *rows = ("| " + " | ".join(map(markdown_text, line)) + " |" for line in self.lines)
        grid = "\n".join([head, "|---" * len(self.lines[0]) + "|", *rows])
        below = map(markdown_text, (*self.footnotes, *self.notices))
        return "\n\n".join([f"**{markdown_text(self.title)}**", grid, *below]) + "\n"

    def latex(self) -> str:
        head, *rows = (" & ".join(map(_latex_text, line)) + r" \\" for line in self.lines)
        caption = _latex_text(". ".join([self.title, *self.footnotes, " ".join(self.notices)]).strip())
        grid = [rf"\begin{{tabular}}{{{'l' * len(self.lines[0])}}}", r"\hline", head, r"\hline", *rows, r"\hline"]
        start = [r"% Needs \usepackage{graphicx}.", r"\begin{table}", rf"\caption{{{caption}}}", _SHRINK_TO_FIT]
        return "\n".join([*start, *grid, r"\end{tabular}}", r"\end{table}", ""])

    def files(self) -> dict[str, str]:
        forms = {"csv": self.csv(), "md": self.markdown(), "tex": self.latex()}
        return {f"tables/{self.name}.{suffix}": text for suffix, text in forms.items()}


def table(name: str, title: str, records: Sequence[R], show: Callable[[R], Mapping[str, str]]) -> Table:
    return Table(name, title, [show(record) for record in records], records)


def number(value: float | None, digits: int = 3, sign: str = "") -> str:
    return UNKNOWN if value is None else f"{value:{sign}z.{digits}f}"


def points(value: float | None, sign: str = "") -> str:
    """A fraction in percent, or a difference in percentage points."""
    return number(None if value is None else 100 * value, 1, sign)


def count(value: int | None) -> str:
    return number(value, 0)


def amount(value: float | None, metric: str, sign: str = "") -> str:
    return points(value, sign) if metric == "success" else number(value, sign=sign)


def spread(value: Estimate | None, metric: str, sign: str = "") -> str:
    """The mean ± SD."""
    if value is None:
        return UNKNOWN
    return amount(value.mean, metric, sign) + ("" if value.sd is None else f" ± {amount(value.sd, metric)}")


def interval(value: Estimate | None, metric: str) -> str:
    if value is None or value.ci_low is None:
        return UNKNOWN
    return f"[{amount(value.ci_low, metric, '+')}, {amount(value.ci_high, metric, '+')}]"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~#$])", r"\\\1", printable(text))


def _latex_text(text: str) -> str:
    return printable(text).translate(str.maketrans(_LATEX))


def flat(fields: Mapping[str, Any], prefix: str = "") -> dict[str, object]:
    cells: dict[str, object] = {}
    for name, value in fields.items():
        if isinstance(value, dict):
            cells |= flat(value, f"{prefix}{name}_")
        else:
            cells[prefix + name] = " ".join(map(str, value)) if isinstance(value, tuple) else value
    return cells
