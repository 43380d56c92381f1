"""All that can be refused before a call is paid for."""

from selfsuite_dagster.agents.attempter import writes_for_real
from selfsuite_dagster.agents.own import load_agent
from selfsuite_dagster.assets import jet
from selfsuite_dagster.assets.attempts import ATTEMPT_ROLES
from selfsuite_dagster.assets.boundary import lineage_violations, overlap_violations
from selfsuite_dagster.assets.keys import deployment_key
from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.deploy.needs import check_window
from selfsuite_dagster.experiment.model import SIMULATED
from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.llm.checks import check_model
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.storage.receipt import Address
from selfsuite_dagster.worlds.protocol import ReplayWorld


def check_design(project: Project) -> None:
    """Refuse an experiment that cannot be run as written, or whose results would be void."""
    experiment, worlds = project.experiment, project.resources.worlds
    for violation in lineage_violations(project.graph):
        raise BadInput(f"arms.{violation.arm}: {violation.detail}")
    for world in experiment.worlds:
        worlds.split(world)
        if writes_for_real(worlds.world(world)):
            _check_one_regime(project, world)
    for name, arm in experiment.arms.items():
        if isinstance(arm, RetryArm):
            try:
                _check_retry_arm(project, name, arm)
            except BadInput as error:
                raise BadInput(f"arms.{name}: {error}") from None
    for violation in overlap_violations(project.freshness):
        raise BadInput(f"arms.{violation.arm}: {violation.detail}")
    jet.check(experiment, worlds)
    _check_source_truth(project)


def _check_source_truth(project: Project) -> None:
    for address in project.graph.addresses:
        access = project.graph.steps[address.asset].labels
        if access and access.scope == "source" and (truth := project.freshness.truth(address)) and not truth.available:
            raise BadInput(
                f"worlds.{address.partition.world}.source: {address.asset} needs the rewards of source tasks, "
                f"and the world '{truth.world}' has no ground truth"
            )


def _check_one_regime(project: Project, world: str) -> None:
    """An arm that inherits another's attempt also inherits the labels that guided it."""
    arms = [name for name, arm in project.experiment.arms.items() if world in project.experiment.worlds_of(arm)]
    regimes = {project.graph.regime(deployment_key(name)): name for name in arms}
    if len(regimes) > 1:
        named = " and ".join(f"{name} ({regime})" for regime, name in regimes.items())
        raise BadInput(
            f"worlds.{world}: its writes are real, so all arms share the first attempt that writes, and labels would "
            f"pass between {named}. Keep the arms of one regime, or run on a copy and declare `fresh_copies: true`"
        )


def _check_retry_arm(project: Project, name: str, arm: RetryArm) -> None:
    worlds, deployed = project.resources.worlds, project.graph.addresses_of(deployment_key(name))
    for address in project.graph.lineage(deployed):
        access, world = project.graph.steps[address.asset].labels, str(address.partition.world)
        if access and access.scope == "onboarding" and not worlds.split(world).onboarding:
            raise BadInput(f"it needs labelled onboarding tasks, but worlds.{world}.onboarding_tasks is 0")
        if access and access.scope == "scored" and project.resources.ground_truth.of(world) is None:
            raise BadInput(f"an oracle needs ground truth, and the world '{world}' has none")
    for address in deployed:
        check_window(arm, len(project.freshness.place(address).planned_ids))


def check_models(project: Project, addresses: list[Address]) -> None:
    """Refuse a world, an agent or a model that these partitions may call and that cannot answer."""
    experiment, resources = project.experiment, project.resources
    work = [address for address in addresses if not project.graph.steps[address.asset].table]
    places = [project.freshness.place(address) for address in work if address.partition.world]
    for name in sorted({each.world_name for place in places for each in (place, place.source)}):
        resources.worlds.world(name).materials()  # Some faults in a world's files show only now.
        if agent := experiment.worlds[name].agent:
            load_agent(agent, experiment.folder)
    if not experiment.model_for("scorer").name:  # Few worlds score with a model, so an experiment may name none.
        _check_needs_no_scorer(project, work)
    for key, world in dict.fromkeys((address.asset, address.partition.world) for address in addresses):
        step = project.graph.steps[key]
        replayed = world is not None and isinstance(resources.worlds.world(world), ReplayWorld)
        for role in step.roles:
            model = experiment.model_for(role, step.arm)
            if (replayed and role in ATTEMPT_ROLES) or (role == "scorer" and not model.name):
                continue
            if model.name == SIMULATED and world and experiment.worlds[world].kind != "helpdesk":
                raise BadInput(f"model: `{SIMULATED}` plays only the helpdesk world, so it cannot run '{world}'")
            if model.name not in resources.model.local:
                check_model(model, experiment.budget_usd)


def _check_needs_no_scorer(project: Project, addresses: list[Address]) -> None:
    for scoped in filter(None, map(project.freshness.truth, addresses)):
        truth = project.resources.ground_truth.of(scoped.world)
        if truth and scoped.source == "ground_truth" and any(map(truth.needs_scorer, scoped.tasks)):
            raise BadInput(f"roles.scorer.name: this key is required, since a model scores tasks of '{scoped.world}'")
