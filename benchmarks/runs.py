"""Experiments to time, and the command that times them."""

import json
import shutil
import sys
from pathlib import Path

from benchmarks.measure import measure, median_of
from selfsuite_dagster.experiment.file import read_yaml

SELFSUITE = Path(sys.executable).with_name("selfsuite")
RUNS = 3


def write(folder, **keys):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bench.yaml").write_text(json.dumps(keys | {"name": "bench"}))
    return folder / "bench.yaml"


def campaign_a(folder, base_url, arms=None):
    """The tau2 part of the example, on another endpoint."""
    keys = read_yaml(Path(__file__).parents[1] / "examples/campaign_a.yaml")
    return write(
        folder,
        repeats=keys["repeats"],
        concurrency=512,
        model={"name": "scripted", "base_url": base_url},
        worlds={name: world for name, world in keys["worlds"].items() if world["kind"] == "tau2"},
        arms=arms or keys["arms"],
    )


def timed(*arguments, before=lambda: None, runs=RUNS):
    return median_of([before() or measure([SELFSUITE, *map(str, arguments)]) for _ in range(runs)])


def removing(folder):
    return lambda: shutil.rmtree(folder, ignore_errors=True)
