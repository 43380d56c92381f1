"""SQL over the current version of each partition, in an in-memory DuckDB."""

import json
import math
import re
from collections.abc import Callable, Iterator
from typing import Any, get_args

import duckdb
import polars as pl

from selfsuite_dagster.assets.boundary import stored_regime
from selfsuite_dagster.assets.keys import deployment_key, scores_key
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.records.analysis import Comparison
from selfsuite_dagster.records.base import repeated
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.scores import TaskScore
from selfsuite_dagster.storage.receipt import Address

_TASK = {"arm": str, "world": str, "repeat": int, "task": str}
_SCORE = {"reward": float, "success": bool}


def run_query(project: Project, query: str) -> list[dict[str, Any]]:
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        for name, view in VIEWS.items():
            if re.search(rf"\b({name}|tables|show)\b", query, re.IGNORECASE):
                database.from_arrow(view(project).__arrow_c_stream__()).create(name)
        try:
            result = database.execute(query)
            columns, rows = [column[0] for column in result.description or ()], result.fetchall()
        except duckdb.Error as error:
            advice = f"\nThe views are {', '.join(VIEWS)}." if isinstance(error, duckdb.CatalogException) else ""
            raise BadInput(f"{error}{advice}") from None
    if doubled := repeated(columns):
        raise BadInput(f"two columns of the result are named '{doubled[0]}'. Rename one with AS")
    return [dict(zip(columns, map(_plain, row), strict=True)) for row in rows]


def _plain(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _scored_tasks(project: Project) -> Iterator[tuple[dict[str, Any], TaskScore]]:
    for arm in project.experiment.arms:
        for partition in project.graph.partitions[scores_key(arm)]:
            scores = project.current(scores_key(arm), partition)
            deployed = project.resources.store.current(Address(deployment_key(arm), partition))
            regime = deployed and stored_regime(deployed)
            for task in scores.tasks if scores else ():
                yield {"arm": arm, **partition._asdict(), "task": task.task, "regime": regime}, task


def _outcomes(project: Project) -> pl.DataFrame:
    rows = [{**row, **vars(task.submitted)} for row, task in _scored_tasks(project)]
    return pl.DataFrame(rows, schema={**_TASK, **_SCORE, "regime": str})


def _attempts(project: Project) -> pl.DataFrame:
    rows = [
        {**row, "attempt": number, "kept": number == task.kept, **vars(attempt)}
        for row, task in _scored_tasks(project)
        for number, attempt in enumerate(task.attempts)
    ]
    judged = {"verdict": str, "judge_score": float, "judge_verdicts": int, "abstentions": int}
    return pl.DataFrame(
        rows, schema={**_TASK, "attempt": int, "kept": bool, **_SCORE, "ending": str, **judged, "regime": str}
    )


def _calls(project: Project) -> pl.DataFrame:
    rows = (
        {**call._asdict(), **call.sample, "settings": json.dumps(call.settings)}
        for call in project.resources.model.journal.calls()
    )
    sample = {"world": str, "repeat": int, "task": str, "attempt": int, "round": int}
    tokens = dict.fromkeys(("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens"), int)
    return pl.DataFrame(
        rows, schema={"key": str, "role": str, "model": str, **sample, **tokens, "usd": float, "settings": str}
    )


def _comparisons(project: Project) -> pl.DataFrame:
    summary = project.current("summary")
    rows = [comparison.model_dump() for comparison in summary.comparisons] if summary else []
    schema = {name: _column_type(field.annotation) for name, field in Comparison.model_fields.items()}
    return pl.DataFrame(rows, schema=schema)


def _column_type(annotation: Any) -> type:
    """Not inferred from the rows, since DuckDB cannot read a column that has no value and so no type."""
    return next((kind for kind in (float, int) if kind in (annotation, *get_args(annotation))), str)


VIEWS: dict[str, Callable[[Project], pl.DataFrame]] = {
    "outcomes": _outcomes,
    "attempts": _attempts,
    "calls": _calls,
    "comparisons": _comparisons,
}
