"""Dagster's entry point: the experiment that SELFSUITE_EXPERIMENT names, or else the demo."""

import os
from pathlib import Path

import dagster as dg

from selfsuite_dagster.assets.definitions import build_definitions
from selfsuite_dagster.assets.project import Project


@dg.definitions
def defs() -> dg.Definitions:
    file = Path(os.environ.get("SELFSUITE_EXPERIMENT") or "examples/demo.yaml").resolve()
    return build_definitions(Project.open(file), watch=file)
