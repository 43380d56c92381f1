"""What the analysis needs to know of an experiment."""

from collections.abc import Mapping, Sequence

from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.experiment.search_arm import SearchArm
from selfsuite_dagster.records.analysis import ArmDesign, Design
from selfsuite_dagster.records.labels import Regime
from selfsuite_dagster.worlds.protocol import ReplayWorld, ToolWorld, World


def design_of(experiment: Experiment, regimes: Mapping[str, Regime], worlds: Mapping[str, World]) -> Design:
    """It covers only these worlds and their arms, so that a change elsewhere leaves it as it is."""
    recorded = [name for name, each in worlds.items() if isinstance(each, ReplayWorld)]
    replayed = [name for name in recorded if experiment.worlds[name].tasks_per_repeat == "all"]
    arms = {
        name: _arm_design(experiment, arm, regimes[name], its_worlds, recorded)
        for name, arm in experiment.arms.items()
        if (its_worlds := [world for world in worlds if world in experiment.worlds_of(arm)])
    }
    return Design(
        arms=arms,
        groups={name: experiment.group_of(name) for name in worlds},
        baseline=experiment.baseline,
        pairs=experiment.pairs,
        simulated=experiment.simulated,
        without_copies=tuple(
            name for name, each in worlds.items() if isinstance(each, ToolWorld) and not each.fresh_copies
        ),
        replayed=tuple(replayed) if experiment.repeats > 1 else (),
    )


def _arm_design(
    experiment: Experiment, arm: RetryArm | SearchArm, regime: Regime, worlds: Sequence[str], recorded: Sequence[str]
) -> ArmDesign:
    live = not set(worlds) <= set(recorded)  # Memory cannot change a recorded trial.
    return ArmDesign(
        worlds=tuple(worlds),
        regime=regime,
        metric="success" if isinstance(arm, RetryArm) else "reward",
        independent=isinstance(arm, RetryArm) and not ((arm.learns and live) or arm.revise_every),
        model=_model(experiment, arm),
        signal=_signal(arm),
    )


def _model(experiment: Experiment, arm: RetryArm | SearchArm) -> str:
    """The model that acts, or that writes the programs."""
    if isinstance(arm, RetryArm):
        return experiment.model_for("agent", arm).name
    return experiment.model_for("proposer", arm).name if arm.rounds and arm.proposer != "numeric" else ""


def _signal(arm: RetryArm | SearchArm) -> str:
    """What tells the arm how it did."""
    if isinstance(arm, SearchArm):
        return arm.judge
    if arm.judged_by == "suite":
        return f"{'pinned' if arm.pinned_suite else 'evolving' if arm.revise_every else arm.suite} suite"
    return arm.judged_by or (arm.signal if arm.learns else "none")
