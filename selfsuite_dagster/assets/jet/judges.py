"""The judges that need source labels, and how an arm gets a judge by its name."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from selfsuite_dagster.assets.jet.display import fidelity_csv, show_judge
from selfsuite_dagster.assets.jet.source import read_labelled, source_labels, source_roles, source_trajectories
from selfsuite_dagster.assets.step import Inputs, Place, Step
from selfsuite_dagster.assets.variants import variant_key
from selfsuite_dagster.evolution.fidelity import isotonic
from selfsuite_dagster.evolution.judge_search import evolve_judge
from selfsuite_dagster.evolution.judges import Judge, grown_from_seed, rubric_judge, seed_judge, written_judge
from selfsuite_dagster.evolution.tool_attempts import LAYOUT, verdict_on
from selfsuite_dagster.experiment.arm import Arm
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.judge import JudgeName
from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.judge import EvolvedJudge, FrozenJudge
from selfsuite_dagster.records.verdict import Verdict
from selfsuite_dagster.worlds.programs import ProgramWorld

JUDGING_CODE = ("evolution", "assets/jet/judges.py", "assets/jet/source.py", "records/candidate.py")


def evolved_judge(experiment: Experiment, arm: Arm, prompt_only: bool = False) -> Step[EvolvedJudge]:
    arm = unseeded(arm)
    trajectories, labels = source_trajectories(experiment, arm), source_labels(experiment, arm)
    settings = experiment.judges.model_copy(update={"proposer": "model"}) if prompt_only else experiment.judges
    needs: dict[Role, bool] = {"proposer": settings.proposer != "numeric", "judge": settings.model_call}
    roles = tuple(role for role, needed in needs.items() if needed)

    async def body(inputs: Inputs) -> EvolvedJudge:
        source = read_labelled(inputs, trajectories, labels)
        return await evolve_judge(source, _described(inputs.source), settings, inputs.model, prompt_only=prompt_only)

    key = variant_key("evolved_judge", experiment, arm, (*roles, *source_roles(experiment)), prompt_only=prompt_only)
    method = {"seed": experiment.seed, **settings.model_dump(exclude={"worlds", "controls"})}
    return Step(
        key=key,
        group="judge_evolution",
        description="JET's stage 1: a judge program evolved on training error, chosen by validation error, and frozen.",
        grain="world",
        output=EvolvedJudge,
        body=body,
        parents=(trajectories, labels),
        settings=lambda place: {**method, "world description": digest(_described(place.source))},
        code=JUDGING_CODE,
        roles=roles,
        arm=arm,
        show=show_judge,
        files=lambda evolved: {
            f"judges/{key}-{{partition}}.py": evolved.judge.code,
            f"judges/{key}-{{partition}}.csv": fidelity_csv(evolved.fidelity),
        },
    )


def _described(place: Place) -> str:
    world = place.world
    return f"{world.materials().summary}\n{world.kit().interface if isinstance(world, ProgramWorld) else LAYOUT}"


def calibrated_rubric(experiment: Experiment, arm: Arm) -> Step[FrozenJudge]:
    arm = unseeded(arm)
    trajectories, labels = source_trajectories(experiment, arm), source_labels(experiment, arm)

    async def body(inputs: Inputs) -> FrozenJudge:
        rubric, train = rubric_judge(inputs.world), read_labelled(inputs, trajectories, labels)["train"]
        scores = [each.score for each in (await rubric.judge_all(train.cases, inputs.model)).judgements]
        return rubric.frozen.model_copy(update={"calibration": isotonic(scores, train.rewards)})

    return Step(
        key=variant_key("calibrated_rubric", experiment, arm, ("judge", *source_roles(experiment))),
        group="judge_evolution",
        description="The fixed-rubric judge, with an isotonic map from its scores to the training rewards.",
        grain="world",
        output=FrozenJudge,
        body=body,
        parents=(trajectories, labels),
        settings=lambda place: {"rubric": digest(rubric_judge(place.world).frozen)},
        code=JUDGING_CODE,
        roles=("judge",),
        arm=arm,
        show=lambda judge: {"map": [{"score": score, "reward": reward} for score, reward in judge.calibration]},
    )


def unseeded(arm: Arm) -> Arm:
    """What is made from source labels exists once per world, whatever an arm's own seed."""
    return arm.model_copy(update={"seed": None})


def evolved_gate(inputs: Inputs, step: Step[EvolvedJudge]) -> Callable[[Attempt], Awaitable[Verdict]]:
    judge = grown_from_seed(inputs.read(step).judge)
    return lambda attempt: verdict_on(attempt, judge, inputs.model)


@dataclass(frozen=True)
class NamedJudge:
    """What an asset must declare to use a judge, and the judge itself."""

    name: JudgeName
    experiment: Experiment
    arm: Arm

    @property
    def parents(self) -> tuple[Step[Any], ...]:
        match self.name:
            case "seed" | "rubric" | "written":
                return ()
            case "calibrated_rubric":
                return (calibrated_rubric(self.experiment, self.arm),)
        return (evolved_judge(self.experiment, self.arm, prompt_only=self.name == "prompt_only"),)

    @property
    def roles(self) -> tuple[Role, ...]:
        asks = self.experiment.judges.model_call or self.name in ("rubric", "calibrated_rubric")
        return ("judge",) if asks and self.name not in ("written", "deterministic") else ()

    def settings(self, place: Place) -> dict[str, object]:
        return {} if self.parents else {f"the {self.name} judge": digest(self._given(place))}

    def load(self, inputs: Inputs) -> Judge:
        if not self.parents:
            judge = self._given(inputs)
            assert judge, "the experiment's checks refuse a world without a written judge"
            return judge
        made = inputs.read(self.parents[0])
        if isinstance(made, FrozenJudge):
            return replace(rubric_judge(inputs.world), frozen=made)
        without = {"deterministic": "assess", "unadjusted": "adjust"}.get(self.name, made.judge.without)
        return grown_from_seed(made.judge.model_copy(update={"without": without}))

    def _given(self, place: Place) -> Judge | None:
        if self.name == "seed":
            return seed_judge(self.experiment.judges.model_call)
        return rubric_judge(place.world) if self.name == "rubric" else written_judge(place.world)
