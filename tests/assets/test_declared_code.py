"""An edit to any code that shapes a partition makes it stale. What shapes it is found by tracing a run."""

import re
import sys
from collections import defaultdict
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

import pytest

from selfsuite_dagster.assets.build import build_graph
from selfsuite_dagster.assets.freshness import Freshness
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.experiment.retry_arm import RETRY_PRESETS
from selfsuite_dagster.llm.prompts import prompts_digest
from selfsuite_dagster.records.sources import PACKAGE, code_digest
from selfsuite_dagster.resources.bundle import Resources
from tests.support.experiments import write_experiment
from tests.support.reruns import refresh

# These carry requests, settings and records about, or are fingerprinted by what they give: the split and the tasks.
CARRIERS = (
    *(f"llm/{name}.py" for name in ("address", "batches", "call", "chat_api", "client", "errors", "journal")),
    *(f"llm/{name}.py" for name in ("prices", "throttle", "together", "wire")),
    *(f"assets/{name}.py" for name in ("attempts", "compute", "refresh", "step")),
    *("worlds/helpdesk/generator.py", "worlds/helpdesk/wishes.py"),
    *("storage/", "experiment/", "resources/worlds.py", "resources/model.py", "records/base.py", "records/sources.py"),
    "records/suite.py",  # Its check runs wherever a stored suite is read.
)
ARMS = {
    **{name: {} for name in RETRY_PRESETS if not re.search("collapsing|delta|evolved|only", name)},
    "coevolution": {"revise_every": 1},
    "ace_collapsing_warm_frozen": {},
}


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """The graph, and the files that each asset ran."""
    worlds = {"desk": {"kind": "helpdesk", "tasks_per_repeat": 4, "onboarding_tasks": 3}}
    file = write_experiment(tmp_path_factory.mktemp("traced"), repeats=1, worlds=worlds, arms=ARMS)
    asset, ran = ContextVar("asset", default=None), defaultdict(set)

    def note(frame, event, _):
        if frame.f_code.co_flags & 1:  # A function, and not a module or a class that is being defined.
            ran[asset.get()].add(frame.f_code.co_filename)

    async def watched(step, inputs):
        token = asset.set(step.key)
        sys.settrace(note)
        value = await step.body(inputs)
        asset.reset(token)
        return value

    project = Project.open(file)
    work, steps = work_of(project.graph), project.graph.steps
    steps |= {key: replace(step, body=lambda inputs, step=step: watched(step, inputs)) for key, step in steps.items()}
    assert all(outcome.receipt for outcome in refresh(project, work).values())
    ours = {key: [Path(name) for name in ran[key] if Path(name).is_relative_to(PACKAGE)] for key, _ in work}
    return build_graph(project.experiment), {
        key: {path.relative_to(PACKAGE).as_posix() for path in paths} for key, paths in ours.items()
    }


def forget_hashes():
    code_digest.cache_clear()
    prompts_digest.cache_clear()


def own_fingerprints(graph):
    forget_hashes()
    freshness = Freshness(graph, Resources.of(graph.experiment))
    return {address.asset: freshness.fingerprint(address, {}) for address in work_of(graph)}


def work_of(graph):
    return [address for address in graph.addresses if not graph.steps[address.asset].table]


def stale_after_editing(name, graph, before):
    read = Path.read_bytes
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * (path == PACKAGE / name))
        after = own_fingerprints(graph)
    forget_hashes()
    return {key for key in before if before[key] != after[key]}


def test_an_edit_makes_every_asset_that_runs_the_file_stale(traced):
    graph, ran = traced
    before, missed = own_fingerprints(graph), {}
    shaping = {name for names in ran.values() for name in names if not name.startswith(CARRIERS)}
    assert {"records/views.py", "suite/calibration.py", "memory/warm.py", "suite/pairwise.py"} <= shaping
    for name in sorted(shaping):
        if fresh := {key for key in ran if name in ran[key]} - stale_after_editing(name, graph, before):
            missed[name] = sorted(fresh)
    assert not missed, "\n".join(f"{name} is not declared by {keys}" for name, keys in missed.items())


@pytest.mark.parametrize(
    ("name", "stale"),
    [
        ("suite/calibration.py", {"calibrated_suite"}),
        ("suite/pairwise.py", {"deployment/selfsuite_plus", "deployment/selfsuite_plus_onboarded"}),
        ("suite/disputes.py", {"deployment/coevolution"}),
        ("memory/warm.py", {"warm_lessons", "warm_playbook", "warm_playbook_collapsing"}),
    ],
)
def test_an_edit_leaves_the_other_assets_fresh(traced, name, stale):
    graph, _ = traced
    assert stale_after_editing(name, graph, own_fingerprints(graph)) == stale


def test_the_agents_prompt_leaves_the_suites_fresh(traced):
    graph, ran = traced
    acting = {key for key in ran if "agents/react.py" in ran[key]}
    stale = stale_after_editing("agents/prompts/agent.md", graph, own_fingerprints(graph))
    assert acting <= stale
    assert stale.isdisjoint({"authored_suite", "onboarding_suite"})
