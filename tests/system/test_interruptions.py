"""Real processes that are killed, interrupted or run side by side."""

import signal
import subprocess
import sys
import threading
import time

import dagster as dg
import pytest

from selfsuite_dagster.assets.instance import open_instance
from selfsuite_dagster.assets.project import Project
from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import write_experiment
from tests.support.reruns import never_twice, steady

CONCURRENCY = 4
KILL_BEFORE_RECORDING = """
import os, signal, sys
from selfsuite_dagster.assets.history import History
from selfsuite_dagster.cli import main
from selfsuite_dagster.storage.store import Store

owner, name = {"pointer": (Store, "make_current"), "history": (History, "materialization")}[sys.argv.pop(1)]
original = getattr(owner, name)
def killing(self, address, receipt):
    if address.asset == "deployment/selfsuite":
        os.kill(os.getpid(), signal.SIGKILL)
    return original(self, address, receipt)
setattr(owner, name, killing)
main()
"""
INTERRUPT_WHILE_DAGSTER_WRITES = """
import signal
from dagster import DagsterInstance
from selfsuite_dagster.cli import main

original = DagsterInstance.handle_new_event
def interrupting(self, event, **options):
    if event.asset_materialization and event.asset_materialization.asset_key.path == ["authored_suite"]:
        DagsterInstance.handle_new_event = original
        signal.raise_signal(signal.SIGINT)
    return original(self, event, **options)
DagsterInstance.handle_new_event = interrupting
main()
"""


def experiment(folder, endpoint):
    model = {"name": "scripted", "id": "scripted", "base_url": endpoint.base_url}
    return write_experiment(
        folder, model=model, concurrency=CONCURRENCY, arms=["plain", "selfsuite", "selfsuite_calibrated"]
    )


def start(file, *entry):
    command = [sys.executable, *(entry or ["-m", "selfsuite_dagster"]), "run", str(file)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish(process, expected=0):
    errors = process.communicate(timeout=300)[1]
    assert process.returncode == expected, errors
    return errors


def results(file):
    """Content hashes, once the store is whole and Dagster's history has all of it."""
    project = Project.open(file)
    statuses = project.status()
    assert {status.state for status in statuses.values()} == {"fresh"}
    with open_instance(project.experiment) as instance:
        assert instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])) == []
        for key, partitions in project.graph.partitions.items():
            recorded = instance.get_materialized_partitions(dg.AssetKey.from_user_string(key))
            assert recorded == {partition.key for partition in partitions if partition.key}
    return {each: status.receipt.content for each, status in statuses.items() if each.asset not in ("costs", "report")}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    with ScriptedEndpoint(steady) as endpoint:
        file = experiment(tmp_path_factory.mktemp("unbroken"), endpoint)
        finish(start(file))
        return results(file), len(endpoint.requests)


class Tripwire:
    """Answers steadily, and signals the process when a chosen call arrives."""

    def __init__(self):
        self.calls, self.lock, self.armed = 0, threading.Lock(), None

    def __call__(self, request):
        with self.lock:
            self.calls += 1
            if self.armed and self.calls >= self.armed[0]:
                _, process, number = self.armed
                self.armed = None
                process.send_signal(number)
        return steady(request)


def test_kills_at_any_moment_cost_only_the_calls_in_flight(unbroken, tmp_path):
    expected, calls = unbroken
    kills = [1, calls // 4, calls // 2, calls - 20]
    with ScriptedEndpoint(tripwire := Tripwire()) as endpoint:
        file = experiment(tmp_path, endpoint)
        for call in kills:
            tripwire.armed = call, (process := start(file)), signal.SIGKILL
            finish(process, -signal.SIGKILL)
        finish(start(file))
    assert results(file) == expected
    assert calls < len(endpoint.requests) <= calls + len(kills) * CONCURRENCY


@pytest.mark.parametrize("before", ["pointer", "history"])
def test_a_kill_between_writing_a_partition_and_recording_it(unbroken, tmp_path, before):
    expected, calls = unbroken
    with ScriptedEndpoint(steady) as endpoint:
        file = experiment(tmp_path, endpoint)
        finish(start(file, "-c", KILL_BEFORE_RECORDING, before), -signal.SIGKILL)
        finish(start(file))
    assert results(file) == expected
    assert len(endpoint.requests) <= calls + CONCURRENCY


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_exits_3_and_pays_nothing_twice(unbroken, tmp_path, number):
    expected, calls = unbroken
    with ScriptedEndpoint(tripwire := Tripwire()) as endpoint:
        file = experiment(tmp_path, endpoint)
        tripwire.armed = calls // 3, (process := start(file)), number
        errors = finish(process, 3)
        assert "Traceback" not in errors
        assert len(endpoint.requests) < calls
        finish(start(file))
    assert (results(file), len(endpoint.requests)) == (expected, calls)


def test_an_interrupt_that_finds_dagster_at_work_stops_the_calls_too(unbroken, tmp_path):
    _, calls = unbroken
    with ScriptedEndpoint(steady, delay=0.2) as endpoint:
        file = experiment(tmp_path, endpoint)
        assert "Traceback" not in finish(start(file, "-c", INTERRUPT_WHILE_DAGSTER_WRITES), 3)
    assert Project.open(file).resources.model.journal.mark() == len(endpoint.requests) < calls


def test_runs_at_once_pay_for_no_call_twice(tmp_path):
    script = never_twice()
    with ScriptedEndpoint(lambda request: time.sleep(0.01) or script(request)) as endpoint:
        file = experiment(tmp_path, endpoint)
        for process in [start(file) for _ in range(3)]:
            finish(process)
    assert results(file)
    costs = Project.open(file).current("costs")
    assert costs.spent.calls == costs.shared.calls == len(endpoint.requests)
