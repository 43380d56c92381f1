"""The report's details, compressed in pieces that the page inflates only when a reader opens one."""

import base64
import gzip
from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from selfsuite_dagster.records.analysis import Design, PairedDifferences
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.deployment import Deployment
from selfsuite_dagster.records.scores import Scores
from selfsuite_dagster.storage.receipt import Partition

TASKS_PER_BLOB = 20
_NO_END_STATES: Any = {"attempts": {"__all__": {"attempt": {"end_state"}}}}

Blobs = dict[str, str]


def index_blob(design: Design, paired: Mapping[Partition, PairedDifferences]) -> Blobs:
    """What leads from a comparison to its tasks."""
    changes = [
        {"world": partition.world, "repeat": partition.repeat, **difference.model_dump()}
        for partition, each in paired.items()
        for difference in each.differences
    ]
    return {"index": _packed({"design": design.model_dump(), "changes": changes, "tasksPerBlob": TASKS_PER_BLOB})}


def run_blobs(arm: str, partition: Partition, deployed: Record, scores: Scores | None) -> Blobs:
    """One blob for a deployment less its transcripts, and one for each few tasks."""
    name = f"run/{arm}/{partition.world}/{partition.repeat}"
    runs = deployed.runs if isinstance(deployed, Deployment) else ()
    listed = {"tasks": [run.task for run in runs], "scores": scores.model_dump() if scores else None}
    blobs = {name: _packed(deployed.model_dump(exclude={"runs", "outcomes"}) | listed)}
    for number, start in enumerate(range(0, len(runs), TASKS_PER_BLOB)):
        chunk = runs[start : start + TASKS_PER_BLOB]
        blobs[f"{name}/{number}"] = _packed([run.model_dump(exclude=_NO_END_STATES) for run in chunk])
    return blobs


def asset_blobs(key: str, values: Iterable[tuple[Partition, Record]]) -> Blobs:
    """A world's frozen suite, warm memory, judge or program."""
    return {f"asset/{key}/{part.world}": _packed(value.model_dump(exclude={"outcomes"})) for part, value in values}


def _packed(value: object) -> str:
    return base64.b64encode(gzip.compress(orjson.dumps(value), compresslevel=4, mtime=0)).decode()
