"""Takes what one deployment ended with out of the store."""

from collections.abc import Sequence
from pathlib import Path

from selfsuite_dagster.assets.keys import deployment_key
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.assets.world import world_materials
from selfsuite_dagster.deploy.needs import roles_of
from selfsuite_dagster.experiment.arm import Arm
from selfsuite_dagster.experiment.model import ModelSettings
from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.experiment.validation import suggestion
from selfsuite_dagster.llm.address import public_url
from selfsuite_dagster.production.contents import Contents, Manifest
from selfsuite_dagster.records.audit import Audit
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.deployment import Deployment
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.labels import Provenance
from selfsuite_dagster.records.suite import Calibration, Suite
from selfsuite_dagster.storage.receipt import Address, Partition


def export(
    project: Project, folder: Path, arm_name: str | None, world: str | None, repeat: int
) -> list[tuple[Path, Provenance]]:
    experiment = project.experiment
    arms = {name: arm for name, arm in experiment.arms.items() if isinstance(arm, RetryArm)}
    arm_name = _chosen("arm", arm_name, [name for name, arm in arms.items() if arm.uses_suite or arm.memory != "none"])
    world = _chosen("world", world, experiment.worlds_of(arms[arm_name]))
    _chosen("repeat", str(repeat), [str(number) for number in range(experiment.repeats)])
    address = Address(deployment_key(arm_name), Partition(world, repeat))
    _check_exportable(project, address)
    if folder.exists() and any(folder.iterdir()):
        raise BadInput(f"{folder} is not empty, and may hold edits or what an agent has learnt. Choose another folder.")

    deployed: Deployment = project.current(*address)
    provenance = project.provenance(*address)
    files: list[tuple[Record, Provenance]] = [(_manifest(project, arms[arm_name], world), provenance)]
    if deployed.revisions:
        files.append((deployed.revisions[-1].suite, provenance))
    elif deployed.suite:
        files.append((deployed.suite, _suite_provenance(project, address)))
    files += [(memory, provenance) for memory in (deployed.lessons, deployed.playbook) if memory]
    try:
        return [(Contents(folder).write(record, labels), labels) for record, labels in files]
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}.") from None


def _chosen(kind: str, given: str | None, choices: Sequence[str]) -> str:
    if not choices:
        raise BadInput("there is nothing to export: no arm has a suite or a memory")
    if given is None and len(choices) > 1:
        raise BadInput(f"choose one with --{kind}: {', '.join(choices)}")
    if given is not None and given not in choices:
        raise BadInput(f"--{kind}: '{given}' has nothing to export. {suggestion(given, choices)}")
    return given or choices[0]


def _check_exportable(project: Project, address: Address) -> None:
    if project.graph.regime(address.asset) == "oracle":
        raise BadInput(f"{address.asset} is an oracle: it reads the labels of scored tasks, so it is never deployable")
    status = project.freshness.survey(project.graph.lineage([address]))[address]
    if status.state != "fresh":
        raise BadInput(f"{address.asset} is {status.state} ({status.reason}). Use `selfsuite run` first.")
    audit: Audit | None = project.current("boundary_audit")
    if audit and any(address.asset == deployment_key(violation.arm) for violation in audit.violations):
        raise BadInput(
            f"{address.asset} broke the ground-truth boundary, so its regime is untrue. See `selfsuite audit`"
        )


def _suite_provenance(project: Project, address: Address) -> Provenance:
    """The suite's own, which has no labels where only the arm's memory had some."""
    step = next(step for step in project.graph.steps[address.asset].parents if step.output in (Suite, Calibration))
    partition = address.partition if step.grain == "repeat" else Partition(address.partition.world)
    return project.provenance(step.key, partition)


def _manifest(project: Project, arm: RetryArm, world: str) -> Manifest:
    settings = project.experiment.worlds[world]
    # An exported suite stays as it is, wherever it came from.
    design = {"suite", "pinned_suite", "self_critique", "monolithic", "revise_every"}
    method = RetryArm.model_validate(arm.model_dump(exclude={*Arm.model_fields, *design}))
    roles = [role for role in roles_of(method) if role != "customer"]
    return Manifest(
        arm=method,
        models={role: _without_secrets(project.experiment.model_for(role, arm)) for role in roles},
        max_steps=settings.max_steps,
        tool_timeout_seconds=settings.tool_timeout_seconds,
        materials=project.current(world_materials().key, Partition(world)),
    )


def _without_secrets(model: ModelSettings) -> ModelSettings:
    return model.model_copy(update={"base_url": public_url(model)}) if model.base_url else model
