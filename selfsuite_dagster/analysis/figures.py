"""The figures of both papers. Each file's name says which figure it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from selfsuite_dagster.analysis.notices import REHEARSAL
from selfsuite_dagster.analysis.plots import BLUE, GREEN, GREY, INK, RED, Canvas, Dot, Row, Section
from selfsuite_dagster.analysis.tables import regimes_of, without_twins
from selfsuite_dagster.records.analysis import ArmMean, Comparison, Design, Estimate
from selfsuite_dagster.records.diagnostics import Judging, Plot, Search, Summary

T = TypeVar("T")
_VERDICT_COLOURS = {"better": GREEN, "worse": RED, "inconclusive": INK, "no claim": GREY}
_ATTEMPT_DOTS = {
    "first attempt": Dot(0, colour=GREY, marker="s"),
    "deployed": Dot(0, colour=BLUE),
    "best attempt (oracle)": Dot(0, colour=INK, marker="|", size=12),
}


def figures(summary: Summary) -> Iterator[Plot]:
    design, found = summary.design, summary.diagnostics
    scored = [row for row in found.judging if row.deployed is not None]
    if means := without_twins(summary.means, design):
        yield _means(means, design)
    if comparisons := without_twins(summary.comparisons, design):
        yield _forest(comparisons, design)
    if judged := [row for row in scored if row.judged_pass is not None]:
        yield _strictness(judged, design)
    if scored:
        yield _headroom(scored, design)
    for world, searches in _by(found.searches, lambda row: row.world).items():
        yield _evolution(world, searches, design)


def plot(name: str, title: str, design: Design, draw: Callable[[Canvas], str]) -> Plot:
    return Plot(name=name, title=title, svg=draw(Canvas(title, REHEARSAL if design.simulated else "")))


def label_of(mean: ArmMean) -> str:
    return f"{mean.arm} ({mean.regime})" + (f", only {', '.join(mean.only_in)}" if mean.only_in else "")


def _means(means: Sequence[ArmMean], design: Design) -> Plot:
    sections = [
        Section(
            heading,
            [Row(label_of(row), [_dot(row, BLUE)]) for row in rows],
            next((100 * row.mean for row in rows if row.arm == design.baseline), None),
        )
        for heading, rows in _by(means, _heading).items()
    ]
    title = "Means over repeats, with 95% intervals"
    return plot("figure2_means", title, design, lambda canvas: canvas.dots(sections, "% (dashed: the baseline)"))


def _forest(comparisons: Sequence[Comparison], design: Design) -> Plot:
    sections = [
        Section(heading, [_difference(row) for row in rows], reference=0)
        for heading, rows in _by(comparisons, lambda row: f"{_heading(row)}, against {row.baseline}").items()
    ]
    key = {verdict: Dot(0, colour=_VERDICT_COLOURS[verdict]) for verdict in ("better", "worse", "inconclusive")}
    title = "Differences, with 95% intervals"
    return plot("figure3_differences", title, design, lambda canvas: canvas.dots(sections, "percentage points", key))


def _difference(row: Comparison) -> Row:
    return Row(f"{row.arm} ({regimes_of(row)})", [_dot(row, _VERDICT_COLOURS[row.verdict])])


def _strictness(judged: Sequence[Judging], design: Design) -> Plot:
    series = {f"{row.arm} ({row.regime}) in {row.world}": (_pct(row.deployed), _pct(row.judged_pass)) for row in judged}
    return plot(
        "figure4_strictness",
        "Judged pass rate against ground truth",
        design,
        lambda canvas: canvas.scatter(series, "true success (%)", "judged as passed (%)", diagonal=True),
    )


def _headroom(scored: Sequence[Judging], design: Design) -> Plot:
    sections = [
        Section(world, [Row(f"{row.arm} ({row.regime})", _attempt_dots(row)) for row in rows])
        for world, rows in _by(scored, lambda row: row.world).items()
    ]
    title = "First, deployed and best attempt, by world"
    return plot("figure5_headroom", title, design, lambda canvas: canvas.dots(sections, "success (%)", _ATTEMPT_DOTS))


def _attempt_dots(row: Judging) -> list[Dot]:
    values = zip(_ATTEMPT_DOTS.values(), (row.first, row.deployed, row.best), strict=True)
    return [dot._replace(value=_pct(value)) for dot, value in values]


def _evolution(world: str, searches: Sequence[Search], design: Design) -> Plot:
    panels = {
        "the incumbent": {f"{row.arm} ({row.regime})": row.incumbent_curve for row in searches},
        "the best candidate so far": {row.arm: row.best_curve for row in searches},
    }
    title = f"Program evolution in {world}, averaged over campaigns"
    return plot(f"jet_curves_{world}", title, design, lambda canvas: canvas.curves(panels, "round", "true reward"))


def _heading(row: ArmMean | Comparison) -> str:
    return f"{row.group}: {'success' if row.metric == 'success' else 'reward × 100'}"


def _dot(value: Estimate, colour: str) -> Dot:
    ends = [None if end is None else 100 * end for end in (value.ci_low, value.ci_high)]
    return Dot(100 * value.mean, ends[0], ends[1], colour)


def _pct(value: float | None) -> float:
    return float("nan") if value is None else 100 * value


def _by(rows: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    grouped: dict[str, list[T]] = {}
    for row in rows:
        grouped.setdefault(key(row), []).append(row)
    return grouped
