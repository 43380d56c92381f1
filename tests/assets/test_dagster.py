"""The assets and the job as Dagster itself sees them."""

import json
import shutil

import dagster as dg
import pytest
from dagster_graphql.test.utils import define_out_of_process_context, execute_dagster_graphql

from selfsuite_dagster import definitions
from selfsuite_dagster.assets.definitions import build_definitions
from selfsuite_dagster.assets.history import asset_key, partition_key
from selfsuite_dagster.assets.instance import open_instance
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.storage.receipt import Address, Partition
from tests.support.experiments import selfsuite, selfsuite_json, write_experiment
from tests.support.reruns import refresh

DESK = {"kind": "helpdesk", "tasks_per_repeat": 2, "onboarding_tasks": 5}
KEYS = {"worlds": {"desk": DESK}, "arms": {"plain": {}, "selfsuite_calibrated": {}}}
STALENESS = """query($key: AssetKeyInput!, $partitioned: Boolean!) { assetNodeOrError(assetKey: $key) {
  ... on AssetNode { staleStatus staleStatusByPartition @include(if: $partitioned) } } }"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    file = write_experiment(tmp_path_factory.mktemp("finished"), **KEYS)
    result = selfsuite("run", file)
    assert result.exit_code == 0, result.output
    return file


@pytest.fixture
def file(finished, tmp_path):
    return shutil.copytree(finished.parent, tmp_path / "copy") / finished.name


def materialize(project, instance, address):
    job = build_definitions(project).resolve_implicit_global_asset_job_def()
    return job.execute_in_process(
        instance=instance,
        asset_selection=[asset_key(address.asset)],
        partition_key=partition_key(address.partition),
        run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
        raise_on_error=False,
    )


def recorded(file):
    with open_instance(Project.open(file).experiment) as instance:
        return sum(len(instance.fetch_materializations(key, limit=999).records) for key in instance.get_asset_keys())


def test_a_partition_materialised_by_dagster_has_the_content_that_the_cli_gives(finished, tmp_path):
    project, by_cli = Project.open(write_experiment(tmp_path, **KEYS)), Project.open(finished).resources.store
    with open_instance(project.experiment) as instance:
        for address in project.graph.lineage([Address("scores/selfsuite_calibrated", Partition("desk", 1))]):
            (event,) = materialize(project, instance, address).get_asset_materialization_events()
            assert event.materialization.tags["dagster/data_version"] == by_cli.current(address).content
    assert event.materialization.metadata["tasks"].records[0].data["ending"] == "customer_stop"


def test_a_partition_names_its_missing_and_stale_parents(file):
    write_experiment(
        file.parent, **KEYS | {"repeats": 3, "arms": {"plain": {}, "selfsuite_calibrated": {"margin": 0.5}}}
    )
    project = Project.open(file)
    with open_instance(project.experiment) as instance:
        for address, cause in {
            Address("deployment/plain", Partition("desk", 2)): "task_plan for desk, repeat 2 is missing",
            Address("scores/selfsuite_calibrated", Partition("desk", 0)): "repeat 0 is stale: margin 0.3 → 0.5",
        }.items():
            (failure,) = materialize(project, instance, address).get_step_failure_events()
            assert cause in failure.step_failure_data.error.message


def test_dagster_agrees_on_what_is_fresh(file, monkeypatch):
    monkeypatch.setenv("SELFSUITE_EXPERIMENT", str(file))
    project = Project.open(file)
    with (
        open_instance(project.experiment) as instance,
        define_out_of_process_context(definitions.__file__, "defs", instance) as context,
    ):

        def states(key):
            fresh = context.process_context.create_request_context()
            variables = {"key": {"path": key.split("/")}, "partitioned": project.graph.steps[key].grain != "experiment"}
            node = execute_dagster_graphql(fresh, STALENESS, variables).data["assetNodeOrError"]
            return set(node.get("staleStatusByPartition") or [node["staleStatus"]])

        assert {key: states(key) for key in project.graph.steps} == {key: {"FRESH"} for key in project.graph.steps}
        other = dg.AssetMaterialization("world_materials", partition="desk", tags={"dagster/data_version": "other"})
        instance.report_runless_asset_event(other)
        assert states("deployment/plain") == {"STALE"}


def test_a_deleted_history_is_refilled_once_and_without_calls(file):
    project = Project.open(file)
    calls = selfsuite_json("sql", file, "select count(*) as calls from calls")
    shutil.rmtree(project.experiment.local_folder / "dagster")
    for _ in range(2):
        assert "computed" not in selfsuite("run", file).stdout
        assert recorded(file) == len(project.graph.addresses)
    assert selfsuite_json("sql", file, "select count(*) as calls from calls") == calls


def test_a_selection_runs_only_its_lineage_and_the_check_shows_the_rest(tmp_path):
    file = write_experiment(tmp_path, **KEYS)
    assert selfsuite("run", file, "--arm", "plane").exit_code == 2
    assert selfsuite("run", file, "--arm", "plain", "--repeat", "1").exit_code == 0
    assert selfsuite_json("sql", file, "select distinct arm, repeat from outcomes") == [{"arm": "plain", "repeat": 1}]
    states = {(row["asset"], row["partition"]): row["state"] for row in selfsuite_json("status", file)}
    assert [states[key] for key in [("scores/plain", "1|desk"), ("scores/plain", "0|desk")]] == ["fresh", "missing"]
    keys = [dg.AssetCheckKey(asset_key(key), "up_to_date") for key in ("world_materials", "scores/plain")]
    with open_instance(Project.open(file).experiment) as instance:
        checks = instance.event_log_storage.get_latest_asset_check_execution_by_key(keys)
    assert [checks[key].evaluation.passed for key in keys] == [True, False]


def test_one_failing_partition_stops_no_other(tmp_path, monkeypatch):
    from selfsuite_dagster.worlds.helpdesk.world import Helpdesk

    file = write_experiment(tmp_path, arms=["plain"])
    broken, working = Project.open(file).resources.worlds.planned_ids("desk", 0)[1], Helpdesk.open
    with monkeypatch.context() as patch:
        patch.setattr(Helpdesk, "open", lambda world, task: 1 / 0 if task.id == broken else working(world, task))
        result = selfsuite("run", file)
    assert result.exit_code == 1
    assert "deployment/plain for desk, repeat 0: ZeroDivisionError" in result.stderr
    assert selfsuite_json("sql", file, "select distinct repeat from outcomes") == [{"repeat": 1}]
    assert selfsuite("run", file).exit_code == 0
    assert selfsuite_json("sql", file, "select count(*) as n from outcomes") == [{"n": 6}]


def test_the_sql_views_agree_with_each_other(finished):
    rows = selfsuite_json(
        "sql",
        finished,
        """select (select avg(reward) from attempts where kept and arm != 'plain')
                - (select avg(reward) from outcomes where arm = 'plain') as by_hand, mean, calls
           from comparisons, (select count(distinct role) as calls from calls where world = 'desk') limit 1""",
    )
    assert rows[0]["by_hand"] == pytest.approx(rows[0]["mean"])
    assert rows[0]["calls"] >= 5
    assert "no evidence" in selfsuite("sql", finished, "from comparisons").stderr
    wrong = selfsuite("sql", finished, "select * from outcome")
    assert (wrong.exit_code, "The views are outcomes" in wrong.stderr) == (2, True)


def test_a_store_from_a_newer_release_is_left_alone(file):
    (Project.open(file).experiment.local_folder / "FORMAT").write_text(json.dumps(2))
    result = selfsuite("run", file)
    assert (result.exit_code, "newer selfsuite" in result.stderr) == (2, True)


def test_sql_reads_comparisons_that_have_no_interval(tmp_path):
    file = write_experiment(tmp_path, arms={"plain": {}, "twin": {"preset": "plain"}})
    query = "select distinct mean, ci_low, p < 0.05 as small from comparisons"
    assert selfsuite_json("sql", file, query) == []
    refresh(Project.open(file))
    assert selfsuite_json("sql", file, query) == [{"mean": 0, "ci_low": None, "small": None}]
