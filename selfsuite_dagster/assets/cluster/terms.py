"""What a leader and its workers must have in common, and how each knows that the other is alive."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import dagster as dg

from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.llm.database import open_postgres
from selfsuite_dagster.llm.locks import AdvisoryLocks
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.resources.model import journal_url
from selfsuite_dagster.storage.receipt import Address

LEADER_TAG, TERMS_TAG, WORLD_TAG = "selfsuite/leader", "selfsuite/terms", "selfsuite/world"
EXIT_CODE = "exit code"


def check_cluster(experiment: Experiment, instance: dg.DagsterInstance) -> None:
    """Refuse a set-up in which the budget or the locks could not hold. Each worker checks the rest."""
    _journal_url(experiment)
    storages = instance.run_storage, instance.event_log_storage
    if not all(type(storage).__module__.startswith("dagster_postgres") for storage in storages):
        raise BadInput("DAGSTER_HOME: on a cluster, dagster.yaml must set `storage: postgres`")
    if isinstance(instance.run_launcher, dg.DefaultRunLauncher):
        raise BadInput("DAGSTER_HOME: on a cluster, dagster.yaml must set a `run_launcher`, such as Celery's")


def terms(project: Project, share: Sequence[Address]) -> str:
    """Equal on two machines only if they have the same experiment, and the same code and data for these partitions."""
    freshness = project.freshness
    return digest(project.experiment, [freshness.fingerprint(address, {}) for address in share])


class Presence:
    """A live run holds a lock in the journal's database, and Postgres frees it when the process dies.

    Dagster's run monitoring cannot do this: Celery reports the task of a killed worker as running for ever.
    """

    def __init__(self, locks: AdvisoryLocks) -> None:
        self._locks = locks

    def is_alive(self, run_id: str) -> bool:
        if was_free := self._locks.try_acquire(run_id):
            self._locks.release(run_id)
        return not was_free


@contextmanager
def present(experiment: Experiment, run_id: str) -> Iterator[Presence]:
    engine = open_postgres(_journal_url(experiment))
    try:
        with closing(AdvisoryLocks(engine)) as locks:
            while not locks.try_acquire(run_id):  # Another run is asking `is_alive`.
                time.sleep(0.01)
            yield Presence(locks)
    finally:
        engine.dispose()


def _journal_url(experiment: Experiment) -> str:
    if (url := journal_url(experiment)) is None:
        raise BadInput("journal_url_env: a cluster needs its journal in Postgres, or the budget could not hold")
    return url
