"""Puts the report's page together. Jinja escapes all that it writes, and the script adds only text nodes."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import jinja2

from selfsuite_dagster.analysis.report.blobs import Blobs
from selfsuite_dagster.analysis.report.settings import settings_text
from selfsuite_dagster.analysis.report.verdicts import arm_verdicts
from selfsuite_dagster.analysis.spending import cost_plots, costs_table, dollars, selectors_table
from selfsuite_dagster.analysis.tables import fidelity_table, summary_tables
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.records.audit import Audit
from selfsuite_dagster.records.costs import Costs
from selfsuite_dagster.records.diagnostics import JudgeFidelity, Report, Summary

HERE = Path(__file__).parent
SCRIPTS = ("dom.js", "parts.js", "views.js")


@dataclass(frozen=True)
class Contents:
    summary: Summary
    costs: Costs | None
    audit: Audit | None
    fidelity: Sequence[JudgeFidelity]
    blobs: Blobs


def render(experiment: Experiment, contents: Contents) -> Report:
    summary, costs = contents.summary, contents.costs
    priced = [costs_table(costs, summary.design), selectors_table(summary, costs)] if costs else []
    tables = [
        replace(each, notices=summary.notices) for each in (*priced, fidelity_table(contents.fidelity)) if each.shown
    ]
    plots = list(cost_plots(summary, costs)) if costs else []
    style, script = _source("style.css"), "\n".join(map(_source, SCRIPTS))
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    html = environment.from_string(_source("page.html")).render(
        **vars(contents),
        name=experiment.name,
        repeats=experiment.repeats,
        verdicts=list(arm_verdicts(summary, costs)),
        tables={each.name: each for each in (*summary_tables(summary), *tables)},
        plots={each.name: each for each in (*summary.plots, *plots)},
        settings=settings_text(experiment),
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
        link=_link,
        dollars=dollars,
    )
    files = {path: text for each in tables for path, text in each.files().items()}
    holdout = tuple(row for row in contents.fidelity if row.part == "holdout")
    return Report(html=html, files=files | {each.path: each.svg for each in plots}, holdout=holdout)


def _source(name: str) -> str:
    return (HERE / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _link(*parts: object) -> str:
    return "#/" + "/".join(quote(str(part), safe="") for part in parts)
