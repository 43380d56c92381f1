"""What the graph alone says about the ground-truth boundary, before anything has run."""

from collections.abc import Iterator, Sequence
from typing import cast

from selfsuite_dagster.assets.freshness import Freshness, Receipts
from selfsuite_dagster.assets.graph import Graph
from selfsuite_dagster.assets.keys import deployment_key
from selfsuite_dagster.assets.step import Place
from selfsuite_dagster.records.audit import Violation
from selfsuite_dagster.records.labels import Regime, scopes_of
from selfsuite_dagster.resources.bundle import Resources
from selfsuite_dagster.storage.receipt import Address, Receipt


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


def stored_regime(receipt: Receipt) -> Regime:
    """The regime under which a deployment was computed, which an edit since may have made another than the graph's."""
    return cast(Regime, receipt.fingerprint.settings.get("regime", "label-free"))


def stored_violations(graph: Graph, receipts: Receipts) -> Iterator[Violation]:
    """Stale results that were made with more labels than their arm now declares."""
    for name, arm in graph.experiment.arms.items():
        key = deployment_key(name)
        made = {each: stored_regime(receipts[each]) for each in graph.addresses_of(key) if each in receipts}
        allowed = scopes_of(arm.regime) | scopes_of(graph.regime(key))
        for address in [each for each, regime in made.items() if scopes_of(regime) - allowed][:1]:
            detail = f"it is now `{arm.regime}`, but the stored {address} was made as `{made[address]}`. Run it again"
            yield Violation(kind="lineage", arm=name, detail=detail)


def overlap_violations(freshness: Freshness) -> Iterator[Violation]:
    """Tasks on which an arm is scored although it may read their labels. An oracle does so by definition."""
    for name in freshness.graph.experiment.arms:
        overlaps: dict[tuple[str, str], str] = {}
        for address in freshness.graph.addresses_of(deployment_key(name)):
            if labelled := dict(_labelled(address, freshness)):
                place = freshness.place(address)
                scored = (*place.planned_ids, *place.split.held_out)
                overlaps |= {(place.world_name, task): labelled[task] for task in scored if task in labelled}
        if overlaps:
            (world, task), asset = min(overlaps.items())
            more = f", and on {len(overlaps) - 1} more such tasks" if len(overlaps) > 1 else ""
            detail = f"it is scored on the task '{task}' of {world}, whose label went into {asset}{more}"
            yield Violation(kind="overlap", arm=name, detail=detail)


def _labelled(deployment: Address, freshness: Freshness) -> Iterator[tuple[str, str]]:
    """The tasks of a deployment's world whose labels are in its lineage, each with the asset that reads it."""
    here = freshness.place(deployment)
    for address in freshness.graph.lineage([deployment]):
        step = freshness.graph.steps[address.asset]
        tasks = list(step.imported.labelled_tasks) if step.imported else []
        if step.labels and step.labels.scope != "scored":
            place = freshness.place(address)
            home = place.source if step.labels.scope == "source" else place
            tasks += _also_in(here, home, step.labels.tasks(place))
        yield from ((task, step.key) for task in tasks)


def _also_in(here: Place, home: Place, ids: Sequence[str]) -> Sequence[str]:
    """The same world under another name holds the same tasks, in another shuffle."""
    if home.world_name == here.world_name:
        return ids
    catalogue = here.worlds.catalogue(here.world_name) if home.world.fingerprint == here.world.fingerprint else {}
    return [task.id for task in home.tasks(ids) if catalogue.get(task.id) == task]
