"""Three kinds of plot, each drawn to SVG. The same data gives the same bytes."""

import io
import itertools
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from selfsuite_dagster.records.text import printable

INK, GREY, BLUE, GREEN, RED = "#1f2328", "#8c959f", "#0969da", "#1a7f37", "#cf222e"
WIDTH, LINE = 8.0, 0.22
"""Inches. Margins are worked out from these, since matplotlib's own layout would draw each figure twice."""

_COLOURS = list(mpl.color_sequences["tab10"])
_STYLE: Any = {
    "svg.hashsalt": "selfsuite",
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "grid.color": "#eaeef2",
    "legend.frameon": False,
}


class Dot(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None
    colour: str = INK
    marker: str = "o"
    size: float = 5


class Row(NamedTuple):
    label: str
    dots: Sequence[Dot]


class Section(NamedTuple):
    heading: str
    rows: Sequence[Row]
    reference: float | None = None


class Canvas:
    """A figure with a title above and a notice below."""

    def __init__(self, title: str, notice: str) -> None:
        self._title, self._notice = title, textwrap.fill(notice, 110)

    def dots(self, sections: Sequence[Section], axis: str, key: Mapping[str, Dot] | None = None) -> str:
        """One line a row, under the headings of their sections."""
        lines = sum(len(section.rows) + 1 for section in sections)
        bold = (1.15 * len(section.heading) for section in sections)
        longest = max(*bold, *(len(row.label) for section in sections for row in section.rows))
        with self._figure(LINE * (lines + 1), left=0.3 + 0.068 * longest, key_lines=bool(key)) as (figure, (axes,)):
            top = 0
            for section in sections:
                _draw_section(axes, section, top)
                top += len(section.rows) + 1
            axes.set(xlabel=axis, ylim=(lines, -0.7), yticks=[])
            axes.spines["left"].set_visible(False)
            for label, dot in (key or {}).items():
                _draw_dot(axes, dot._replace(value=float("nan")), 0, label)
            return self._svg(figure, columns=3)

    def scatter(self, series: Mapping[str, tuple[float, float]], x: str, y: str, diagonal: bool = False) -> str:
        """Hollow markers of different shapes stay apart where points coincide."""
        styles = zip(itertools.cycle("os^DvP*"), itertools.cycle(_COLOURS))
        with self._figure(3.2, key_lines=len(series)) as (figure, (axes,)):
            for (label, point), (marker, colour) in zip(series.items(), styles, strict=False):
                axes.plot(*point, marker, color=colour, fillstyle="none", ms=8, mew=1.5, label=label, clip_on=False)
            axes.update_datalim([(0, y_value) for _, y_value in series.values()])
            axes.margins(0.08)
            if diagonal:
                axes.plot([0, 100], [0, 100], color=GREY, linestyle="--", linewidth=0.8)
                axes.set(xlim=(0, 100), ylim=(0, 100))
            axes.set(xlabel=x, ylabel=y, xlim=(0, None))
            return self._svg(figure)

    def curves(self, panels: Mapping[str, Mapping[str, Sequence[float]]], x: str, y: str) -> str:
        """Panels side by side that hold the same series."""
        with self._figure(2.8, len(panels), key_lines=max(map(len, panels.values()))) as (figure, all_axes):
            for axes, (heading, series) in zip(all_axes, panels.items(), strict=True):
                for label, values in series.items():
                    axes.plot(values, label=label, drawstyle="steps-post", marker="o", markevery=[-1], markersize=4)
                axes.set(xlabel=f"{x}: {heading}")
                axes.locator_params(axis="x", integer=True)
            all_axes[0].set(ylabel=y)
            return self._svg(figure)

    @contextmanager
    def _figure(
        self, plot_height: float, panels: int = 1, left: float = 0.8, key_lines: int = 0
    ) -> Iterator[tuple[Figure, list[Axes]]]:
        above, below = 0.45, 0.65 + 0.19 * (key_lines + len(self._notice.splitlines()))
        width, height = max(WIDTH, left + 4), above + plot_height + below
        with mpl.rc_context(_STYLE):
            figure = Figure(figsize=(width, height))
            figure.subplots_adjust(left / width, below / height, 1 - 0.25 / width, 1 - above / height, wspace=0.08)
            all_axes = list(figure.subplots(1, panels, sharey=True, squeeze=False)[0])
            for axes in all_axes:
                axes.grid()
            figure.text(0.1 / width, 1 - 0.25 / height, self._title, weight="bold", size=10)
            figure.text(0.1 / width, 0.08 / height, self._notice, color=RED, size=8, va="bottom")
            yield figure, all_axes

    def _svg(self, figure: Figure, columns: int = 1) -> str:
        axes = figure.axes[0]
        lines: list[Line2D] = [line for line in axes.get_lines() if not str(line.get_label()).startswith("_")]
        if lines:
            under_the_axis = axes.get_position().y0 - 0.45 / figure.get_figheight()
            figure.legend(handles=lines, loc="upper center", bbox_to_anchor=(0.5, under_the_axis), ncols=columns)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
        return text.getvalue()


def _draw_section(axes: Axes, section: Section, top: int) -> None:
    margin: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "center"}
    axes.text(-0.02, top, printable(section.heading), weight="bold", **margin)
    if section.reference is not None:
        span = [top + 0.4, top + len(section.rows) + 0.6]
        axes.plot([section.reference] * 2, span, color=GREY, linestyle="--", linewidth=1)
    for y, row in enumerate(section.rows, start=top + 1):
        axes.text(-0.02, y, row.label, **margin)
        for dot in row.dots:
            _draw_dot(axes, dot, y)


def _draw_dot(axes: Axes, dot: Dot, y: float, label: str = "_") -> None:
    if dot.low is not None and dot.high is not None:
        axes.plot([dot.low, dot.high], [y, y], color=dot.colour, linewidth=1.4)
    axes.plot(dot.value, y, marker=dot.marker, color=dot.colour, linestyle="", ms=dot.size, mew=1.3, label=label)
