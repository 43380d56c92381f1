"""`selfsuite ui` in a real browser."""

import re
import subprocess
import sys
import threading

import dagster as dg
from playwright.sync_api import expect

from selfsuite_dagster.assets.instance import open_instance
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.storage.receipt import Address, Partition
from tests.support.browser import browser_page
from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import selfsuite, selfsuite_json, write_experiment
from tests.support.reruns import never_twice
from tests.support.ui import PATIENCE_SECONDS, served
from tests.support.waiting import until, wait_until


def latest_run(file):
    with open_instance(Project.open(file).experiment) as instance:
        return instance.get_runs(limit=1)[0].run_id


def runs_walking(file):
    with open_instance(Project.open(file).experiment) as instance:
        started = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))
        return [run for run in started if instance.all_logs(run.run_id, of_type=dg.DagsterEventType.STEP_START)]


def test_materialise_a_partition_and_refresh_after_an_edit(tmp_path):
    file = write_experiment(tmp_path)
    assert selfsuite("run", file, "--arm", "selfsuite").exit_code == 0
    partition = Address("deployment/plain", Partition("desk", 1))
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with served(file) as url, browser_page(1600, 1000) as page:
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.goto(f"{url}/runs")
        expect(page.get_by_text("refresh_stale").first).to_be_visible()  # the run from the command line

        page.goto(pane := f"{url}/assets/deployment/plain?view=partitions&partition=1%7Cdesk")
        page.get_by_role("button", name=re.compile("Materialize")).first.click()
        page.get_by_role("button", name=re.compile("^Launch 1 run")).click()
        expect(page.get_by_text(re.compile("Launched run"))).to_be_visible()
        page.goto(f"{url}/runs/{latest_run(file)}")
        expect(page.get_by_text("Success", exact=True).first).to_be_visible()
        page.goto(pane)
        expect(page.get_by_text("share retried")).to_be_visible()
        assert Project.open(file).status()[partition].state == "fresh"

        write_experiment(tmp_path, arms={"plain": {}, "selfsuite": {"margin": 0.5}})
        page.goto(f"{url}/assets/deployment/selfsuite?view=checks")
        expect(page.get_by_text("margin 0.3 → 0.5").first).to_be_visible()

        page.goto(f"{url}/locations/selfsuite_dagster.definitions/jobs/refresh_stale/playground")
        page.get_by_role("button", name="Launch Run").click()
        expect(page.get_by_text("Success", exact=True).first).to_be_visible()
        expect(page.get_by_text("partitions settled").last).to_be_visible()
    assert {row["state"] for row in selfsuite_json("status", file)} == {"fresh"}


def test_a_run_from_the_ui_and_one_from_the_command_line_at_once_pay_for_no_call_twice(tmp_path):
    script, both_running = never_twice(), threading.Event()

    async def held_until_both_run(request):
        await until(both_running.is_set)
        return script(request)

    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with ScriptedEndpoint(held_until_both_run, delay=0.05) as endpoint:
        file = write_experiment(tmp_path, model={"name": "scripted", "base_url": endpoint.base_url})
        with served(file) as url, browser_page(1600, 1000) as page:
            page.set_default_timeout(PATIENCE_SECONDS * 1000)
            page.goto(f"{url}/locations/selfsuite_dagster.definitions/jobs/refresh_stale/playground")
            page.get_by_role("button", name="Launch Run").click()
            wait_until(lambda: endpoint.requests)
            with subprocess.Popen([sys.executable, "-m", "selfsuite_dagster", "run", file]) as command:
                try:
                    wait_until(lambda: len(runs_walking(file)) == 2)
                finally:
                    both_running.set()
            assert command.returncode == 0
            expect(page.get_by_text("Success", exact=True).first).to_be_visible()
    assert {row["state"] for row in selfsuite_json("status", file)} == {"fresh"}
    costs = Project.open(file).current("costs")
    assert costs.spent.calls == costs.shared.calls == len(endpoint.requests)
