"""The Dagster instance that keeps an experiment's history, beside its results."""

import os
import socket
from pathlib import Path

import dagster as dg
import psutil
from filelock import FileLock

from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.storage.files import write_whole

HOST_TAG, PROCESS_TAG = "selfsuite/host", "selfsuite/process"
SETTINGS = b"""\
telemetry: {enabled: false}
nux: {enabled: false}
compute_logs: {module: dagster._core.storage.noop_compute_log_manager, class: NoOpComputeLogManager}
"""


def dagster_home(experiment: Experiment) -> Path:
    home = experiment.local_folder / "dagster"
    if not (home / "dagster.yaml").exists():
        write_whole(home / "dagster.yaml", SETTINGS)
    return home


def open_instance(experiment: Experiment) -> dg.DagsterInstance:
    home = dagster_home(experiment)
    with FileLock(home / "opening.lock"):  # Two processes that create the history at once both fail.
        instance = dg.DagsterInstance.from_config(str(home))
        _fail_killed_runs(instance)
    return instance


def process_tags() -> dict[str, str]:
    return {HOST_TAG: socket.gethostname(), PROCESS_TAG: str(os.getpid())}


def _fail_killed_runs(instance: dg.DagsterInstance) -> None:
    """A killed run would count as running for ever, and hold one of the places in Dagster's queue."""
    running = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED], tags={HOST_TAG: socket.gethostname()})
    for run in instance.get_runs(running):
        if not psutil.pid_exists(int(run.tags[PROCESS_TAG])):
            instance.report_run_failed(run, "The process was killed. The next run resumes its work.")
