"""What a run would compute, spend and be able to detect. Nothing here calls a model."""

import asyncio
from collections import defaultdict

from selfsuite_dagster.analysis.design import design_of
from selfsuite_dagster.analysis.forecast import History, Need, alone, in_all
from selfsuite_dagster.analysis.power import detectable
from selfsuite_dagster.assets.keys import deployment_key
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.assets.workload import Workload
from selfsuite_dagster.records.costs import AssetPlan, Detectable, Plan


def plan(project: Project) -> Plan:
    journal, budget = project.resources.model.journal, project.experiment.budget_usd
    history, workload = History(journal.calls()), Workload(project)
    due: dict[str, list[list[Need]]] = defaultdict(list)
    for address, status in project.status().items():
        if status.state != "fresh":
            due[address.asset].append([] if status.receipt else list(workload.needs(address)))
    needs = {asset: [need for each in partitions for need in each] for asset, partitions in due.items()}
    return Plan(
        assets=tuple(AssetPlan(asset=key, partitions=len(due[key]), alone=alone(needs[key], history)) for key in due),
        total=in_all([need for each in needs.values() for need in each], history),
        calls_in_history=journal.mark(),
        budget_left_usd=budget and max(0.0, budget - asyncio.run(journal.spent())),
        detectable=_detectable(project),
    )


def _detectable(project: Project) -> tuple[Detectable, ...]:
    experiment, worlds = project.experiment, project.resources.worlds
    regimes = {name: project.graph.regime(deployment_key(name)) for name in experiment.arms}
    design = design_of(experiment, regimes, {name: worlds.world(name) for name in experiment.worlds})
    tasks = {
        world: [len(worlds.planned_ids(world, repeat)) for repeat in range(experiment.repeats)]
        for arm in design.arms.values()
        for world in arm.worlds
    }
    past = project.current("summary") if "summary" in project.graph.steps else None
    # What the simulated model did says nothing about a real one.
    return tuple(detectable(design, tasks, past if past and past.design.simulated == design.simulated else None))
