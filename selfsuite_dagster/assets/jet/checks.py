"""What JET refuses before any call is paid for."""

from collections.abc import Iterator, Sequence

from selfsuite_dagster.assets.jet.judges import NamedJudge
from selfsuite_dagster.assets.step import Place
from selfsuite_dagster.evolution.judges import written_judge
from selfsuite_dagster.evolution.sandbox import check_confinement
from selfsuite_dagster.experiment.arm import Arm
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.judge import JudgeName
from selfsuite_dagster.experiment.model import SIMULATED
from selfsuite_dagster.experiment.search_arm import SearchArm
from selfsuite_dagster.experiment.validation import suggestion
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.resources.worlds import Worlds
from selfsuite_dagster.storage.receipt import Partition


def check(experiment: Experiment, worlds: Worlds) -> None:
    def refuse(where: str, problems: Iterator[str]) -> None:
        if problem := next(problems, None):
            raise BadInput(f"{where}: {problem}")

    judges = experiment.judges
    if judges.controls and not judges.worlds:
        raise BadInput("judges.controls: name the worlds on which to measure them in `judges.worlds`")
    for world in judges.worlds:
        if world not in experiment.worlds:
            raise BadInput(f"judges.worlds: there is no world '{world}'. {suggestion(world, experiment.worlds)}")
        place = Place(experiment, worlds, Partition(world))
        refuse("judges", _source_problems(place, ["holdout"]))
        refuse("judges", _judge_problems(place, Arm(), ["evolved", *judges.controls]))
    for name, arm in experiment.arms.items():
        for world in experiment.worlds_of(arm):
            place = Place(experiment, worlds, Partition(world))
            if isinstance(arm, SearchArm):
                refuse(f"arms.{name}", _search_problems(place, arm))
            elif arm.gate == "evolved":
                refuse(f"arms.{name}", _judge_problems(place, arm, ["evolved"]))


def _search_problems(place: Place, arm: SearchArm) -> Iterator[str]:
    parts = [part for part, needed in {"train": arm.start == "warm", "check": arm.source_constraint}.items() if needed]
    yield from _source_problems(place, parts)
    if parts and place.source.world_settings.kind != place.world_settings.kind:
        yield f"its programs run on source tasks too, so '{place.source.world_name}' must be of the same kind"
    own = [] if arm.judge in ("self", "none") else [arm.judge]
    yield from _judge_problems(place, arm, [*own, *arm.cross_judges])
    if arm.proposer != "numeric" and (arm.rounds or arm.start == "warm"):
        _check_rewrites_can_run(place.experiment, arm)


def _judge_problems(place: Place, arm: Arm, names: Sequence[JudgeName]) -> Iterator[str]:
    settings = place.experiment.judges
    for name in names:
        if name == "written" and written_judge(place.world) is None:
            yield f"the world '{place.world_name}' has no written judge. Choose another, such as `rubric` or `evolved`"
        if name in ("prompt_only", "unadjusted") and not settings.model_call:
            yield f"the `{name}` judge rests on its model call, and `judges.model_call` is false"
        if NamedJudge(name, place.experiment, arm).parents:
            evolves = name != "calibrated_rubric"
            yield from _source_problems(place, ["train", "validation"] if evolves else ["train"])
            if name == "prompt_only" or (evolves and settings.proposer != "numeric"):
                _check_rewrites_can_run(place.experiment, arm)


def _source_problems(place: Place, parts: Sequence[str]) -> Iterator[str]:
    for part in parts:
        if not getattr(place.source.split, part):
            yield f"it needs labelled source tasks. Say how many in worlds.{place.world_name}.source.{part}"


def _check_rewrites_can_run(experiment: Experiment, arm: Arm) -> None:
    """The simulated model changes only numbers. Should it do more, the sandbox still refuses that code."""
    if experiment.model_for("proposer", arm).name != SIMULATED:
        check_confinement()
