"""The run for one world. It works only on its leader's terms, and only while the leader lives."""

import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import dagster as dg

from selfsuite_dagster.assets.cluster.terms import EXIT_CODE, LEADER_TAG, TERMS_TAG, Presence, present, terms
from selfsuite_dagster.assets.progress import Progress
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.records.errors import BadInput, SelfsuiteError, Stop
from selfsuite_dagster.storage.receipt import Address

POLL_SECONDS = 0.5


@contextmanager
def working_for_leader(
    run: dg.DagsterRun, project: Project, share: Sequence[Address], progress: Progress
) -> Iterator[None]:
    """Whatever goes wrong inside reaches the leader as this run's failure."""
    leader = run.tags[LEADER_TAG]
    try:
        with present(project.experiment, run.run_id) as presence:
            if terms(project, share) != run.tags[TERMS_TAG]:
                raise _unlike("has another version of the experiment file, of its data or of selfsuite")
            if not project.resources.store.has_mark(leader):
                raise _unlike("has a store of its own. Set `store` to a folder that all machines mount, or to S3")
            if not presence.is_alive(leader):
                raise _unlike("has a journal in another database, or else the leading run has ended")
            with _stopping_with(leader, presence, progress):
                yield
    except SelfsuiteError as error:
        raise dg.Failure(str(error), {EXIT_CODE: error.exit_code}, allow_retries=False) from None


def _unlike(difference: str) -> BadInput:
    return BadInput(f"the worker on {socket.gethostname()} {difference}")


@contextmanager
def _stopping_with(leader: str, presence: Presence, progress: Progress) -> Iterator[None]:
    """So that ending the leader, in whatever way, ends the spending."""

    def watch() -> None:
        with suppress(Stop):
            while presence.is_alive(leader):
                if done.wait(POLL_SECONDS):
                    return
        progress.stop("the leading run has ended, or the journal is out of reach")

    done = threading.Event()
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
