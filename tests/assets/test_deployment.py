"""What a deployment takes from its experiment and its world, beyond its arm."""

from selfsuite_dagster.assets import deployment
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.records.deployment import Deployment
from selfsuite_dagster.records.sources import PACKAGE
from tests.support.experiments import write_experiment
from tests.support.reruns import refresh


def test_the_loop_is_told_the_concurrency_and_whether_attempts_are_recorded(tmp_path, monkeypatch):
    told = {}

    async def note(setup, tasks):
        told[setup.model.sample["world"]] = setup.replayed, setup.tasks_at_once
        return Deployment(runs=())

    monkeypatch.setattr(deployment, "deploy", note)
    logs = {"kind": "recorded", "logs": PACKAGE.parent / "examples/logs/transcripts.jsonl", "onboarding_tasks": 0}
    worlds = {"logs": logs, "desk": {"kind": "helpdesk"}}
    project = Project.open(write_experiment(tmp_path, worlds=worlds, arms=["plain"], repeats=1, concurrency=100))
    refresh(project, project.graph.lineage(project.graph.addresses_of("deployment/plain")))
    assert told == {"logs": (True, 200), "desk": (False, 200)}
