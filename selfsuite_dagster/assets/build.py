"""Builds the graph that an experiment's arms need, and nothing more."""

from typing import Any

from selfsuite_dagster.assets import jet
from selfsuite_dagster.assets.analysis import analysis_steps
from selfsuite_dagster.assets.audit import boundary_audit
from selfsuite_dagster.assets.costs import costs
from selfsuite_dagster.assets.deployment import deployment
from selfsuite_dagster.assets.graph import Graph
from selfsuite_dagster.assets.report import report
from selfsuite_dagster.assets.scoring import scores
from selfsuite_dagster.assets.step import Step
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.search_arm import SearchArm


def build_graph(experiment: Experiment) -> Graph:
    deployments: dict[str, Step[Any]] = {}
    scored: dict[str, Step[Any]] = {}
    for name, arm in experiment.arms.items():
        if isinstance(arm, SearchArm):
            deployments[name], scored[name] = jet.search_steps(experiment, name, arm)
        else:
            deployments[name] = deployment(experiment, name)
            scored[name] = scores(name, deployments[name])
    work = Graph(experiment, [*scored.values(), *jet.standalone_steps(experiment)])
    regimes = {name: work.regime(step.key) for name, step in deployments.items()}
    tables = [
        *analysis_steps(experiment, scored, regimes),
        costs(experiment, deployments, scored),
        boundary_audit(work),
    ]
    steps = {**work.steps, **{step.key: step for step in tables}}
    return Graph(experiment, [*steps.values(), report(experiment, steps)])
