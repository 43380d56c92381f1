"""Dagster's Celery launcher on real Postgres, Redis and S3 servers."""

import json
import shutil
import signal
import socket
import subprocess
import sys
import urllib.request
import uuid
from collections import Counter
from contextlib import suppress

import boto3
import dagster as dg
import pytest
import redis
from dagster._core.launcher import WorkerStatus

from selfsuite_dagster.assets.cluster.terms import LEADER_TAG, WORLD_TAG
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.assets.staleness import changed_evaluations
from tests.support.cluster import EXAMPLE, Machines, database_text, new_database, server
from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import selfsuite, write_experiment
from tests.support.reruns import refresh, steady
from tests.support.waiting import until, wait_until

CONCURRENCY = 2
KEY = "sk-of-the-cluster"
WORLDS = {name: {"kind": "helpdesk", "tasks_per_repeat": 2} for name in ("north", "south")}
Status = dg.DagsterRunStatus


@pytest.fixture
def machines(tmp_path, monkeypatch):
    database, broker = new_database(), server("REDIS_URL")
    redis.Redis.from_url(broker).flushdb()
    (home := tmp_path / "home").mkdir()
    shutil.copy(EXAMPLE / "dagster.yaml", home)
    variables = {"DAGSTER_HOME": str(home), "DAGSTER_POSTGRES_URL": database, "JOURNAL": database, "MODEL_KEY": KEY}
    for name, value in (variables | {"CELERY_BROKER_URL": broker, "CELERY_RESULT_BACKEND": broker}).items():
        monkeypatch.setenv(name, value)
    yield (machines := Machines())
    machines.close()


@pytest.fixture
def instance(machines):
    with dg.DagsterInstance.get() as instance:
        yield instance


@pytest.fixture
def bucket(monkeypatch):
    variables = {"ENDPOINT_URL": server("S3_URL"), "ACCESS_KEY_ID": "selfsuite", "EC2_METADATA_DISABLED": "true"}
    for name, value in (variables | {"SECRET_ACCESS_KEY": server("S3_SECRET")}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.delenv(name, raising=False)
    boto3.setup_default_session()
    return boto3.resource("s3").create_bucket(Bucket=uuid.uuid4().hex)


@pytest.fixture(scope="module")
def one_machine(tmp_path_factory):
    with ScriptedEndpoint(steady) as endpoint:
        file = experiment(tmp_path_factory.mktemp("alone"), endpoint, journal_url_env=None)
        refresh(Project.open(file))
    return results(file), len(endpoint.requests)


def experiment(folder, endpoint, **keys):
    model = {"name": "scripted", "id": "scripted", "base_url": endpoint.base_url, "price": {"input": 0, "output": 1}}
    model |= {"api_key_env": "MODEL_KEY"} if "journal_url_env" not in keys else {}
    defaults = {"model": model, "worlds": WORLDS, "concurrency": CONCURRENCY, "journal_url_env": "JOURNAL"}
    return write_experiment(folder, **defaults | keys)


def results(file):
    statuses = Project.open(file).status()
    assert {status.state for status in statuses.values()} == {"fresh"}
    return {each: status.receipt.content for each, status in statuses.items() if each.asset not in ("costs", "report")}


def lead(file):
    command = [sys.executable, "-m", "selfsuite_dagster", "run", str(file), "--cluster"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def finish(leader, expected=0):
    try:
        output = leader.communicate(timeout=500)[0]
    finally:
        leader.kill()
    assert (leader.returncode, "Traceback" in output) == (expected, False), output
    return output


class Gate:
    """Answers so many calls of each worker, told apart by their keys, and holds the rest until it is opened."""

    def __init__(self, calls):
        self.calls, self.by_key, self.open = calls, Counter(), False
        self.endpoint = ScriptedEndpoint(self._answer)

    async def _answer(self, request):
        key = self.endpoint.headers[-1]["Authorization"]
        self.by_key[key] += 1
        await until(lambda: self.by_key[key] <= self.calls or self.open)
        return steady(request) | {"usage": {"prompt_tokens": 1, "completion_tokens": 1_000_000}}  # A dollar.

    def wait_for_two(self, leader):
        wait_until(lambda: leader.poll() is not None or sum(n > self.calls for n in self.by_key.values()) == 2)
        assert leader.poll() is None, leader.stdout.read()


def test_a_worker_is_killed_and_the_results_are_those_of_one_machine(one_machine, machines, instance, bucket, tmp_path):
    expected, calls = one_machine
    gate = Gate(calls // 4)
    with gate.endpoint as endpoint:
        # No folder is shared: each machine has its own copy of the file.
        file, *copies = (experiment(tmp_path / name, endpoint, store=f"s3://{bucket.name}/runs") for name in "abc")
        doomed, _ = (machines.worker(copy, MODEL_KEY=f"{KEY}-{number}") for number, copy in enumerate(copies))
        gate.wait_for_two(leader := lead(file))
        machines.kill(doomed)
        gate.open = True
        output = finish(leader)
    assert results(file) == expected
    assert calls < len(endpoint.requests) <= calls + CONCURRENCY
    assert "its worker died" in output
    assert f"Partitions: {len(expected) + 2} computed" in output

    (dead,) = instance.get_runs(dg.RunsFilter(statuses=[Status.FAILURE]))
    assert Counter(run.status for run in instance.get_runs()) == {Status.SUCCESS: 3, Status.FAILURE: 1}
    assert instance.run_launcher.check_run_worker_health(dead).status == WorkerStatus.RUNNING  # Celery never learns.
    project = Project.open(file)
    assert changed_evaluations(instance, project.status()) == []
    for key, step in project.graph.steps.items():
        records = instance.fetch_materializations(dg.AssetKey.from_user_string(key), limit=100).records
        assert {record.partition_key for record in records} == {each.key for each in project.graph.partitions[key]}
        assert not step.table or {record.run_id for record in records} == {dead.tags[LEADER_TAG]}

    kept = [
        output,
        database_text(instance.run_storage.postgres_url),
        (file.parent / "runs/test/report.html").read_text(),
    ]
    kept += [str(each.get()["Body"].read()) for each in bucket.objects.all()]
    assert not [secret for secret in (KEY, server("S3_SECRET")) if secret in "".join(kept)]  # Also Postgres's.


def test_budget_then_interrupt_then_the_ui_on_a_shared_folder(one_machine, machines, instance, tmp_path):
    expected, calls = one_machine
    gate = Gate(5)
    with gate.endpoint as endpoint:
        file = experiment(tmp_path, endpoint, budget_usd=30)
        for number in range(2):
            machines.worker(file, MODEL_KEY=f"{KEY}-{number}")
        gate.wait_for_two(leader := lead(file))
        gate.open = True
        assert "the budget of $30 is spent" in finish(leader, 3)
        assert 30 <= len(endpoint.requests) < 30 + 2 * CONCURRENCY

        experiment(tmp_path, endpoint, budget_usd=10_000)
        gate.by_key.clear()
        gate.open = False
        gate.wait_for_two(leader := lead(file))
        leader.send_signal(signal.SIGINT)
        assert "Run the same command to resume" in finish(leader, 3)
        endpoint.delay, gate.open = 1, True
        wait_until(lambda: all(run.is_finished for run in instance.get_runs()))
        assert len(endpoint.requests) < calls

        endpoint.delay = 0
        run_id = launch_from_the_ui(machines, file)
        wait_until(lambda: instance.get_run_by_id(run_id).is_finished)
    assert (results(file), len(endpoint.requests)) == (expected, calls)
    led = instance.get_runs(dg.RunsFilter(tags={LEADER_TAG: run_id}, statuses=[Status.SUCCESS]))
    assert sorted(run.tags[WORLD_TAG] for run in led) == list(WORLDS)


def launch_from_the_ui(machines, file):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    machines.start("selfsuite", "ui", file, "--cluster", "--port", port)
    query = """mutation { launchRun(executionParams: {
        selector: {repositoryLocationName: "selfsuite_dagster.definitions", repositoryName: "__repository__",
                   jobName: "refresh_stale"},
        runConfigData: "ops: {refresh: {config: {cluster: true}}}"
    }) { ... on LaunchRunSuccess { run { id } } } }"""
    body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}

    def launched():
        request = urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, headers)
        with suppress(OSError), urllib.request.urlopen(request) as response:
            return json.load(response)["data"]["launchRun"].get("run")

    return wait_until(launched)["id"]


@pytest.mark.parametrize("difference", ["a store of its own", "a journal in another database", "another version"])
def test_a_worker_that_is_unlike_the_leader_makes_no_call(machines, tmp_path, difference):
    with ScriptedEndpoint(steady) as endpoint:
        keys = {"worlds": {"north": WORLDS["north"]}, "store": "own" if "store" in difference else tmp_path / "shared"}
        file = experiment(tmp_path / "leader", endpoint, budget_usd=1, **keys)
        copy = experiment(tmp_path / "worker", endpoint, budget_usd=2 if "version" in difference else 1, **keys)
        machines.worker(copy, **{"JOURNAL": new_database()} if "journal" in difference else {})
        assert difference in finish(lead(file), 2)
    assert endpoint.requests == []


@pytest.mark.parametrize(
    ("keys", "setting", "refusal"),
    [
        ({"journal_url_env": None}, None, "needs its journal in Postgres"),
        ({"journal_url_env": "UNSET_VARIABLE"}, None, "UNSET_VARIABLE is not set"),
        ({}, "storage", "must set `storage: postgres`"),
        ({}, "run_launcher", "must set a `run_launcher`"),
    ],
)
def test_a_set_up_that_cannot_hold_is_refused(machines, tmp_path, keys, setting, refusal):
    home = tmp_path / "home/dagster.yaml"
    home.write_text("\n\n".join(part for part in home.read_text().split("\n\n") if f"{setting}:" not in part))
    result = selfsuite("run", write_experiment(tmp_path, **{"journal_url_env": "JOURNAL"} | keys), "--cluster")
    assert (result.exit_code, refusal in result.output) == (2, True), result.output


def test_a_bucket_is_read_with_one_request_and_mended_when_damaged(bucket, tmp_path):
    file = write_experiment(tmp_path, store=f"s3://{bucket.name}", repeats=1, arms=["plain"])
    refresh(Project.open(file))
    requests = []
    boto3.DEFAULT_SESSION.events.register("before-call.s3", lambda model, **_: requests.append(model.name))
    expected = results(file)
    assert requests == ["ListObjectsV2"]

    lost = next(address for address in expected if address.asset == "deployment/plain")
    bucket.Object(f"test/objects/{expected[lost]}").delete()
    assert Project.open(file).status()[lost].state == "missing"
    refresh(Project.open(file))
    shutil.rmtree(tmp_path / "runs/test/cache")
    assert results(file) == expected


@pytest.mark.parametrize("store", ["s3://no-such-bucket", "s3://me:hunter2@bucket", "memory://runs"])
def test_a_store_that_cannot_be_used_is_refused(bucket, tmp_path, store):
    result = selfsuite("run", write_experiment(tmp_path, store=store))
    assert (result.exit_code, "store: " in result.output, "hunter2" in result.output) == (2, True, False)
