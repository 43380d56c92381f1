"""Launches a run for each world, follows it, and launches it again if its worker dies."""

import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import dagster as dg
from dagster._core.code_pointer import ModuleCodePointer
from dagster._core.origin import JobPythonOrigin, RepositoryPythonOrigin

from selfsuite_dagster.assets.cluster.terms import EXIT_CODE, LEADER_TAG, TERMS_TAG, WORLD_TAG, Presence, present, terms
from selfsuite_dagster.assets.progress import Progress
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.records.errors import BadInput, SelfsuiteError, Stop
from selfsuite_dagster.storage.receipt import Address, Partition

MOST_LAUNCHES = 3
POLL_SECONDS = 0.5
SILENCE_SECONDS = 10
"""A started run is without its lock for a moment at either end of its work."""


@dataclass
class _Launch:
    world: str
    number: int
    run_id: str
    seen: float | None = None
    """When its worker last gave a sign of life. None while it waits for one."""
    status: dg.DagsterRunStatus = dg.DagsterRunStatus.STARTING


class Leader:
    def __init__(
        self,
        context: dg.OpExecutionContext,
        project: Project,
        shares: Mapping[str, Sequence[Address]],
        progress: Progress,
    ) -> None:
        self._context, self._instance, self._project, self._progress = context, context.instance, project, progress
        self._terms = {world: terms(project, share) for world, share in shares.items()}
        self._launches: list[_Launch] = []

    def refresh_worlds(self) -> None:
        store = self._project.resources.store
        store.mark(self._context.run.run_id)
        with present(self._project.experiment, self._context.run.run_id) as presence:
            try:
                running = [self._launch(world, 1) for world in self._terms]
                while running:
                    time.sleep(POLL_SECONDS)
                    running = [still for launch in running if (still := self._follow(launch, presence))]
                    stats = [self._instance.get_run_stats(launch.run_id) for launch in self._launches]
                    self._progress.show(sum(each.materializations for each in stats))
            finally:
                self._cancel_waiting()
        store.catch_up()

    def _launch(self, world: str, number: int) -> _Launch:
        context, leader = self._context, self._context.run
        code = ModuleCodePointer("selfsuite_dagster.definitions", "defs", working_directory=None)
        run = self._instance.create_run_for_job(
            context.job_def,
            run_config={"ops": {"refresh": {"config": {**context.op_config, "worlds": [world], "cluster": False}}}},
            tags={LEADER_TAG: leader.run_id, TERMS_TAG: self._terms[world], WORLD_TAG: world},
            remote_job_origin=leader.remote_job_origin,
            job_code_origin=leader.job_code_origin
            or JobPythonOrigin(leader.job_name, RepositoryPythonOrigin(sys.executable, code)),
        )
        self._launches.append(launch := _Launch(world, number, run.run_id))
        try:
            # Past Dagster's own queue, which needs a daemon. Only the default launcher uses a workspace.
            self._instance.launch_run(run.run_id, workspace=None)  # type: ignore[arg-type]
        except Exception as error:
            raise Stop(f"the run launcher cannot be used: {Progress.cause(error)}") from None
        self._tell(f"{world}: waiting for a worker")
        return launch

    def _follow(self, launch: _Launch, presence: Presence) -> _Launch | None:
        """The launch to follow from now on, until the world is done with."""
        run = self._run(launch)
        if run.is_success:
            self._tell(f"{launch.world}: finished")
            return None
        if run.is_finished:
            error = self._error(run)
        elif self._is_dead(launch, run, presence):
            error = None
            self._instance.report_run_failed(run, "Its worker died.")
        else:
            return launch
        if error is None and launch.number < MOST_LAUNCHES:
            self._tell(f"{launch.world}: its worker died")
            return self._launch(launch.world, launch.number + 1)
        error = error or Stop(f"its worker died {MOST_LAUNCHES} times")
        self._progress.failures.append((Address(run.job_name, Partition(launch.world)), error))
        return None

    def _is_dead(self, launch: _Launch, run: dg.DagsterRun, presence: Presence) -> bool:
        started, now = run.status != dg.DagsterRunStatus.STARTING, time.monotonic()
        if run.status != launch.status:
            launch.status, launch.seen = run.status, now
            self._tell(f"{launch.world}: {run.status.value.lower()}")
        if presence.is_alive(run.run_id) or (launch.seen is None and self._was_picked_up(run)):
            launch.seen = now
        patience = SILENCE_SECONDS if started else self._instance.run_monitoring_start_timeout_seconds
        return launch.seen is not None and 0 < patience < now - launch.seen

    def _was_picked_up(self, run: dg.DagsterRun) -> bool:
        """A worker reports its process before it loads the experiment."""
        events = self._events(run, dg.DagsterEventType.ENGINE_EVENT)
        return any("pid" in event.engine_event_data.metadata for event in events)

    def _error(self, run: dg.DagsterRun) -> SelfsuiteError | None:
        """What the run itself reported. None if it was given up for dead."""
        failures = [event.step_failure_data for event in self._events(run, dg.DagsterEventType.STEP_FAILURE)]
        for failure in failures:
            if (ours := failure.user_failure_data) and EXIT_CODE in ours.metadata:
                kinds: dict[object, type[SelfsuiteError]] = {kind.exit_code: kind for kind in (BadInput, Stop)}
                return kinds.get(ours.metadata[EXIT_CODE].value, SelfsuiteError)(ours.description)
        notes = [event.engine_event_data for event in self._events(run, dg.DagsterEventType.ENGINE_EVENT)]
        error = next(filter(None, [each.error for each in failures] + [each.error for each in notes]), None)
        if run.status == dg.DagsterRunStatus.CANCELED or (error and "Interrupt" in str(error.cls_name)):
            return Stop("it was terminated")
        while error and error.cause:
            error = error.cause
        return SelfsuiteError(f"the worker failed: {error.message.strip()}") if error else None

    def _cancel_waiting(self) -> None:
        """The runs that have started stop by themselves, once the leader is gone."""
        for run in map(self._run, self._launches):
            if run.status == dg.DagsterRunStatus.STARTING:
                self._instance.report_run_canceled(run, "The leading run has ended.")

    def _run(self, launch: _Launch) -> dg.DagsterRun:
        if (run := self._instance.get_run_by_id(launch.run_id)) is None:
            raise Stop(f"the run for {launch.world} was deleted")
        return run

    def _events(self, run: dg.DagsterRun, kind: dg.DagsterEventType) -> list[dg.DagsterEvent]:
        return [entry.get_dagster_event() for entry in self._instance.all_logs(run.run_id, of_type=kind)]

    def _tell(self, news: str) -> None:
        self._context.log.info(news)
        self._progress.tell(news)
