"""What the graph alone says about the ground-truth boundary, before anything has run."""

from collections.abc import Iterator

from selfsuite_dagster.assets.freshness import Freshness
from selfsuite_dagster.assets.graph import Graph
from selfsuite_dagster.records.audit import Violation
from selfsuite_dagster.records.labels import scopes_of
from selfsuite_dagster.resources.bundle import Resources


def deployment_key(arm: str) -> str:
    return f"deployment/{arm}"


def label_sources(key: str, graph: Graph, resources: Resources) -> list[str]:
    """The external assets that an asset reads labels from."""
    step = graph.steps[key]
    worlds = {partition.world for partition in graph.partitions[key] if partition.world}
    read = {resources.ground_truth.source(world, step.labels.scope) for world in worlds} if step.labels else set()
    pinned = ["pinned_labels"] if step.imported and step.imported.regime != "label-free" else []
    return [*sorted(read), *pinned]


def paths(key: str, graph: Graph, resources: Resources) -> tuple[tuple[str, ...], ...]:
    """Each chain of assets from a source of labels to this one."""
    chains = dict.fromkeys(path for _, path in graph.label_paths(key))
    return tuple((source, *path) for path in chains for source in label_sources(path[0], graph, resources))


def lineage_violations(graph: Graph) -> Iterator[Violation]:
    for name, arm in graph.experiment.arms.items():
        key = deployment_key(name)
        beyond = [(scope, path) for scope, path in graph.label_paths(key) if scope not in scopes_of(arm.regime)]
        for scope, path in beyond[:1]:
            detail = (
                f"it declares the regime `{arm.regime}`, but labels of {scope} tasks reach it through "
                f"{' → '.join(path)}. If that is meant, declare `regime: {graph.regime(key)}`"
            )
            yield Violation(kind="lineage", arm=name, detail=detail)


def overlap_violations(freshness: Freshness) -> Iterator[Violation]:
    """Tasks on which an arm is scored although it may read their labels. An oracle does so by definition."""
    graph = freshness.graph
    for name in graph.experiment.arms:
        deployed = graph.addresses_of(deployment_key(name))
        labelled: dict[tuple[str | None, str], str] = {}
        for address in graph.lineage(deployed):
            step = graph.steps[address.asset]
            if step.labels and step.labels.scope != "scored" and (truth := freshness.truth(address)):
                labelled |= {(truth.world, task): step.key for task in truth.tasks}
            if step.imported:
                labelled |= {(address.partition.world, task): step.key for task in step.imported.labelled_tasks}
        places = [freshness.place(address) for address in deployed] if labelled else []
        scored = {(place.world_name, task) for place in places for task in (*place.planned_ids, *place.split.held_out)}
        if both := sorted(scored & labelled.keys()):
            world, task = both[0]
            more = f", and on {len(both) - 1} more such tasks" if both[1:] else ""
            detail = f"it is scored on the task '{task}' of {world}, whose label went into {labelled[both[0]]}{more}"
            yield Violation(kind="overlap", arm=name, detail=detail)
