"""Results as a terminal shows them."""

from collections.abc import Sequence

from selfsuite_dagster.analysis.spending import selectors_table
from selfsuite_dagster.analysis.table import Table
from selfsuite_dagster.analysis.tables import summary_tables
from selfsuite_dagster.records.costs import Costs
from selfsuite_dagster.records.diagnostics import Summary
from selfsuite_dagster.records.text import printable


def summary_text(summary: Summary, costs: Costs | None = None) -> str:
    """The paired table comes last, nearest the prompt. Suite verdicts stand in where there is no ground truth."""
    unscored = any(row.deployed is None for row in summary.diagnostics.judging)
    names = ["table3_means", *["table4_judges"] * unscored, "table4_retries", "jet_searches", "table1_differences"]
    tables = {table.name: table for table in summary_tables(summary)}
    selectors = selectors_table(summary, costs) if costs else None
    if selectors and len({row["Arm"] for row in selectors.shown}) > 1:
        tables[selectors.name] = selectors
        names.insert(-1, selectors.name)
    return tables_text([tables[name] for name in names if name in tables], summary.notices)


def tables_text(tables: Sequence[Table], notices: Sequence[str] = ()) -> str:
    return "\n\n".join([*(table.text() for table in tables), *map(printable, notices)])
