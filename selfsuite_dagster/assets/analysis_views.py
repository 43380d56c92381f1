"""What the analysis assets show in the UI, and the files that they leave."""

from collections.abc import Sequence

from selfsuite_dagster.analysis.table import Table, markdown_text
from selfsuite_dagster.analysis.tables import diagnostic_tables, paired_table, summary_tables
from selfsuite_dagster.assets.step import Markdown, Metadata
from selfsuite_dagster.records.analysis import PairedDifferences, Statistics
from selfsuite_dagster.records.diagnostics import Diagnostics, Plot, Summary


def show_differences(paired: PairedDifferences) -> Metadata:
    rows = [
        row.model_dump() | {"gained": ", ".join(row.gained), "lost": ", ".join(row.lost)} for row in paired.differences
    ]
    return {"differences": rows, **_show([], paired.notices)}


def show_statistics(found: Statistics) -> Metadata:
    means = [mean.model_dump(exclude={"p", "only_in"}) for mean in found.means]
    return {**_show([paired_table(found.comparisons)], found.notices), "means": means}


def show_diagnostics(found: Diagnostics) -> Metadata:
    return _show(diagnostic_tables(found), found.notices)


def show_summary(summary: Summary) -> Metadata:
    return {**_show(summary_tables(summary), summary.notices), **{plot.name: _image(plot) for plot in summary.plots}}


def summary_files(summary: Summary) -> dict[str, str]:
    tables = {path: text for table in summary_tables(summary) for path, text in table.files().items()}
    return tables | {plot.path: plot.svg for plot in summary.plots}


def _show(tables: Sequence[Table], notices: Sequence[str]) -> Metadata:
    shown = {table.name: Markdown(table.markdown()) for table in tables if table.shown}
    return {"read first": " ".join(notices) or None, **shown}


def _image(plot: Plot) -> Markdown:
    return Markdown(f"![{markdown_text(plot.title)}]({plot.data_url})")
