"""An experiment that has run once over HTTP, to edit and run again."""

import json
import shutil
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.assets.refresh import Refresh
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.worlds.helpdesk.simulated import simulated_reply
from selfsuite_dagster.worlds.helpdesk.truth import write_tasks
from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import write_experiment


def steady(request):
    """The simulated model, answering the same request in the same way."""
    return simulated_reply({**request, "seed": int(digest(request)[:8], 16)})


def never_twice():
    """The simulated model with a new seed for each call, and its number in every plain text."""
    numbers = count()

    def script(request):
        number = next(numbers)
        reply = simulated_reply({**request, "seed": number})
        if reply.get("content") and "response_format" not in request:
            return {**reply, "content": f"{reply['content']}\n(call {number})"}
        return reply

    return script


def refresh(project, targets=None):
    """Run without Dagster, and give the outcomes by address."""
    outcomes = Refresh(project.freshness, targets or project.graph.addresses).outcomes()
    return {outcome.address: outcome for outcome in outcomes}


@dataclass
class Rerun:
    computed: set
    """Each as its asset, world and repeat. Tables are left out."""
    tables: set
    requests: list

    @property
    def assets(self):
        return {asset for asset, _, _ in self.computed}


@dataclass
class Study:
    folder: Path
    endpoint: ScriptedEndpoint
    keys: dict

    @property
    def file(self):
        return write_experiment(self.folder, **self.keys)

    @property
    def project(self):
        return Project.open(self.file)

    def copy(self, folder):
        shutil.copytree(self.folder, folder)
        return replace(self, folder=folder, keys=deepcopy(self.keys))

    def run(self):
        project, before = self.project, len(self.endpoint.requests)
        outcomes = refresh(project).values()
        project.resources.model.journal.close()
        assert [each for each in outcomes if each.receipt is None] == []
        computed = [each.address for each in outcomes if each.state == "computed"]
        return Rerun(
            {(asset, *partition) for asset, partition in computed if not project.graph.steps[asset].table},
            {asset for asset, _ in computed if project.graph.steps[asset].table},
            self.endpoint.requests[before:],
        )

    def reasons(self):
        statuses = self.project.status().items()
        return {
            (asset, *partition): status.reason for (asset, partition), status in statuses if status.state != "fresh"
        }

    def edit_task(self, world, task, edit):
        path = self.folder / f"{world}.jsonl"
        lines = [json.loads(line) for line in path.read_text().splitlines()]
        edit(next(line for line in lines if line["id"] == task))
        path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))


@contextmanager
def finished_study(folder, repeats, tasks_per_repeat):
    world = {"kind": "helpdesk", "tasks_per_repeat": tasks_per_repeat, "onboarding_tasks": 5}
    with ScriptedEndpoint(never_twice()) as endpoint:
        keys = {
            "repeats": repeats,
            "model": {"name": "scripted", "base_url": endpoint.base_url},
            "worlds": {name: {**world, "tasks": f"{name}.jsonl"} for name in ("north", "south")},
            "arms": {"plain": {}, "selfsuite": {}, "selfsuite_calibrated": {}},
        }
        for name in keys["worlds"]:
            write_tasks(folder / f"{name}.jsonl", 5 + (repeats + 1) * tasks_per_repeat)
        study = Study(folder, endpoint, keys)
        study.run()
        yield study
