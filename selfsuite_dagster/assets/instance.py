"""The Dagster instance that keeps an experiment's history: beside its results, or the cluster's."""

import os
import socket
from pathlib import Path

import dagster as dg
import psutil
from dagster._check import CheckError
from filelock import FileLock

from selfsuite_dagster.assets.cluster.terms import check_cluster
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.records.errors import BadInput, Stop
from selfsuite_dagster.storage.files import write_whole

HOST_TAG, PROCESS_TAG = "selfsuite/host", "selfsuite/process"
SETTINGS = b"""\
telemetry: {enabled: false}
nux: {enabled: false}
compute_logs: {module: dagster._core.storage.noop_compute_log_manager, class: NoOpComputeLogManager}
"""


def dagster_home(experiment: Experiment, cluster: bool = False) -> Path:
    if cluster:
        home = Path(os.environ.get("DAGSTER_HOME", "")).resolve()
        if not os.environ.get("DAGSTER_HOME") or not (home / "dagster.yaml").exists():
            raise BadInput("--cluster: DAGSTER_HOME must name the folder that holds the cluster's dagster.yaml")
        return home
    home = experiment.local_folder / "dagster"
    if not (home / "dagster.yaml").exists():
        write_whole(home / "dagster.yaml", SETTINGS)
    return home


def open_instance(experiment: Experiment, cluster: bool = False) -> dg.DagsterInstance:
    home = dagster_home(experiment, cluster)
    if cluster:
        return _open_cluster(experiment, home)
    with FileLock(home / "opening.lock"):  # Two processes that create the history at once both fail.
        instance = dg.DagsterInstance.from_config(str(home))
        _fail_killed_runs(instance)
    return instance


def _open_cluster(experiment: Experiment, home: Path) -> dg.DagsterInstance:
    try:
        from dagster_postgres.utils import DagsterPostgresException
    except ImportError:
        raise BadInput("--cluster needs the extra: pip install 'selfsuite-dagster[cluster]'") from None
    try:
        instance = dg.DagsterInstance.from_config(str(home))
        check_cluster(experiment, instance)
    except (dg.DagsterError, CheckError) as error:
        raise BadInput(f"{home / 'dagster.yaml'}: {str(error).partition('Stack Trace')[0].strip()}") from None
    except DagsterPostgresException as error:
        raise Stop(f"Dagster's database cannot be used: {error.__cause__}") from None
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
