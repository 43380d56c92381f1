"""The boundary audit: each arm's lineage, the log of label reads, and the prompts in the journal."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from selfsuite_dagster.analysis.audit_scan import Leak, LeakScan
from selfsuite_dagster.assets.boundary import (
    lineage_violations,
    overlap_violations,
    paths,
    stored_violations,
)
from selfsuite_dagster.assets.freshness import Freshness
from selfsuite_dagster.assets.graph import Graph
from selfsuite_dagster.assets.keys import deployment_key, scores_key
from selfsuite_dagster.assets.logs import Logs
from selfsuite_dagster.assets.step import Inputs, Metadata, Place, Step
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.records.attempt import Attempts, Message
from selfsuite_dagster.records.audit import ArmAudit, Audit, LabelsRead, Violation
from selfsuite_dagster.records.deployment import Deployment
from selfsuite_dagster.storage.receipt import Address, Log

QUOTED_CHARACTERS = 80
MOST_LEAKS_NAMED = 10


def boundary_audit(work: Graph) -> Step[Audit]:
    """`work` is the graph without its tables."""
    experiment = work.experiment

    async def body(inputs: Inputs) -> Audit:
        return await audit(inputs.logs)

    def settings(place: Place) -> dict[str, object]:
        regimes = {name: arm.regime for name, arm in experiment.arms.items()}
        imported = {key: step.imported for key, step in work.steps.items() if step.imported}
        return {"regime of": regimes, "lifted limits": _flags(experiment), "provenance of": imported}

    return Step(
        key="boundary_audit",
        group="analysis",
        description="Checks that no arm saw a label beyond its regime: in its lineage, its reads or its prompts.",
        grain="experiment",
        output=Audit,
        body=body,
        parents=tuple(work.steps[key] for name in experiment.arms for key in (deployment_key(name), scores_key(name))),
        settings=settings,
        code=(
            "analysis/audit_scan.py",
            "assets/boundary.py",
            "assets/graph.py",
            "records/labels.py",
            "records/views.py",
        ),
        table=True,
        reads_logs=True,
        show=_show,
    )


async def audit(logs: Logs) -> Audit:
    graph, freshness = logs.graph, Freshness(logs.graph, logs.resources)
    by_arm = {name: logs.of_lineage(deployment_key(name)) for name in graph.experiment.arms}
    violations = [*lineage_violations(graph), *stored_violations(graph, logs.receipts), *overlap_violations(freshness)]
    deployable = [name for name in by_arm if graph.regime(deployment_key(name)) != "oracle"]
    scanned = dict.fromkeys(by_arm, 0)
    for world in graph.experiment.worlds:
        calls = {name: _calls(by_arm[name], world) for name in deployable}
        if not any(calls.values()):
            continue
        hidden = _hidden_texts(logs, world)
        scan = LeakScan(logs.journal, set().union(*calls.values()), hidden, _public_texts(logs, world))
        for name, keys in calls.items():
            scanned[name] += len(keys & scan.found)
            leaks = await scan.leaks(keys, _turns(logs, by_arm[name], world))
            violations += _prompt_violations(name, world, keys - scan.found, leaks, hidden)
    arms = tuple(_arm_audit(name, by_arm[name], scanned[name], logs) for name in by_arm)
    return Audit(arms=arms, violations=tuple(violations), flags=_flags(graph.experiment))


def _calls(lineage: dict[Address, Log], world: str) -> set[str]:
    return {key for address, log in lineage.items() if address.partition.world == world for key in log.calls}


def _turns(logs: Logs, lineage: Iterable[Address], world: str) -> Iterator[Message]:
    """What the agent saw and said in the stored attempts."""
    for address in lineage:
        kind = logs.graph.steps[address.asset].output
        if address.partition.world == world and kind in (Deployment, Attempts):
            made = logs.resources.store.load(logs.receipts[address].content, kind)
            for attempt in (
                made.attempts if kind is Attempts else (j.attempt for run in made.runs for j in run.attempts)
            ):
                yield from attempt.visible


def _prompt_violations(
    arm: str, world: str, lost: set[str], found: Mapping[str, Leak], hidden: dict[str, str]
) -> list[Violation]:
    violations = []
    if lost:
        detail = f"{len(lost)} of its calls in {world} are no longer in the journal, so their prompts cannot be checked"
        violations.append(Violation(kind="missing_log", arm=arm, detail=detail))
    leaks = sorted(found.items())
    for text, leak in leaks[:MOST_LEAKS_NAMED]:
        how = "a tool result" if leak.message_role == "tool" else f"a {leak.message_role} message"
        detail = (
            f"{hidden[text]} in {world} reached the {leak.call.role}'s prompt in {how}: {text[:QUOTED_CHARACTERS]!r}"
        )
        violations.append(Violation(kind="leak", arm=arm, detail=detail))
    if more := leaks[MOST_LEAKS_NAMED:]:
        violations.append(Violation(kind="leak", arm=arm, detail=f"{len(more)} more hidden texts leaked in {world}"))
    return violations


def _tasks_in_use(logs: Logs, world: str) -> Iterator[tuple[str, str]]:
    """As world and task, since source tasks may lie in another world."""
    experiment, worlds = logs.graph.experiment, logs.resources.worlds
    split = worlds.split(world)
    planned = dict.fromkeys(chain(*(worlds.planned_ids(world, repeat) for repeat in range(experiment.repeats))))
    yield from ((world, task) for task in chain(split.onboarding, planned, split.held_out))
    source = experiment.worlds[world].source.world or world
    split = worlds.split(source)
    yield from ((source, task) for task in chain(split.train, split.validation, split.holdout, split.check))


def _hidden_texts(logs: Logs, world: str) -> dict[str, str]:
    """Each hidden text, with what it is."""
    hidden: dict[str, str] = {}
    for home, task in _tasks_in_use(logs, world):
        if truth := logs.resources.ground_truth.of(home):
            hidden |= dict.fromkeys(truth.setup_texts(task), f"the setup of the task '{task}'")
            hidden |= dict.fromkeys(truth.hidden_texts(task), f"the truth of the task '{task}'")
    return hidden


def _public_texts(logs: Logs, world: str) -> Iterator[str]:
    worlds = logs.resources.worlds
    yield worlds.world(world).materials().model_dump_json()
    for home, task in _tasks_in_use(logs, world):
        yield worlds.tasks(home, [task])[0].instruction
        truth = logs.resources.ground_truth.of(home)
        if truth and logs.graph.experiment.worlds[home].task_view == "scenario":
            yield from truth.setup_texts(task)


def _arm_audit(name: str, lineage: dict[Address, Log], scanned: int, logs: Logs) -> ArmAudit:
    key = deployment_key(name)
    reads: dict[tuple[str, str, str], list[str]] = {}
    for address, log in lineage.items():
        if log.labels:
            reads.setdefault((address.asset, log.labels.world, log.labels.scope), []).extend(log.labels.reads)
    return ArmAudit(
        arm=name,
        regime=logs.graph.regime(key),
        paths=paths(key, logs.graph, logs.resources),
        labels_read=tuple(
            LabelsRead(asset=asset, world=world, scope=scope, reads=len(tasks), tasks=tuple(sorted(set(tasks))))
            for (asset, world, scope), tasks in reads.items()
        ),
        calls_scanned=scanned,
        unfinished=tuple(str(address) for address in logs.graph.addresses_of(key) if address not in lineage),
    )


def _flags(experiment: Experiment) -> tuple[str, ...]:
    lifted = {
        ("task_view", "scenario"): "judges, briefs and lessons see the customer's scenario",
        ("read_back", "with_device"): "judges see the state of the customer's device",
    }
    return tuple(
        f"{name} sets `{key}: {value}`, so {effect}"
        for name, world in experiment.worlds.items()
        for (key, value), effect in lifted.items()
        if getattr(world, key) == value
    )


def _show(result: Audit) -> Metadata:
    arms = [
        {
            "arm": arm.arm,
            "regime": arm.regime,
            "labels read": sum(read.reads for read in arm.labels_read),
            "calls scanned": arm.calls_scanned,
            "paths": "; ".join(" → ".join(path) for path in arm.paths),
        }
        for arm in result.arms
    ]
    violations = [violation.model_dump() for violation in result.violations]
    return {"passed": not violations, "violations": violations, "arms": arms, "flags": "; ".join(result.flags) or None}
