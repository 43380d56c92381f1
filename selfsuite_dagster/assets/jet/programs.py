"""The two searches for an agent program: the warm start on source tasks, and an arm's campaign on target tasks."""

from collections.abc import Mapping, Sequence
from functools import partial

from selfsuite_dagster.assets.jet.display import show_campaign
from selfsuite_dagster.assets.jet.judges import JUDGING_CODE, NamedJudge
from selfsuite_dagster.assets.keys import deployment_key
from selfsuite_dagster.assets.step import Inputs, LabelAccess, Place, Step
from selfsuite_dagster.assets.variants import variant_key
from selfsuite_dagster.assets.world import task_plan, tasks_digest, world_materials
from selfsuite_dagster.evolution.program_search import ProgramSearch, SourceCheck
from selfsuite_dagster.evolution.runs import Runner
from selfsuite_dagster.experiment.arm import Arm
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.experiment.search_arm import SearchArm
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.candidate import Campaign, Outcome
from selfsuite_dagster.worlds.programs import ProgramWorld


def warm_program(experiment: Experiment, arm: SearchArm) -> Step[Campaign]:
    search = SearchArm(rounds=arm.warm_rounds, proposer=arm.proposer, tuning_rounds=arm.tuning_rounds, asks=arm.asks)
    own = search.model_dump(exclude_defaults=True)

    async def body(inputs: Inputs) -> Campaign:
        runner = runner_for(inputs.source, inputs.source.split.train, search)
        seed = runner.world.kit().seed_program
        return await ProgramSearch(search, seed, runner, partial(_rewards, inputs), inputs.model).run()

    def settings(place: Place) -> Mapping[str, object]:
        tasks = tasks_digest(place.source, place.source.split.train)
        return {"seed": experiment.seed, **own, "tasks": tasks, **world_settings(place.source)}

    shared = Arm(model=arm.model, roles=arm.roles)
    key = variant_key("warm_program", experiment, shared, _roles(search), **own)
    return Step(
        key=key,
        group="onboarding",
        description="The warm start: the seed program, evolved on the source training tasks by their true rewards.",
        grain="world",
        output=Campaign,
        body=body,
        parents=(world_materials(),),
        settings=settings,
        code=("evolution",),
        roles=_roles(search),
        arm=shared,
        labels=LabelAccess("source", lambda place: place.source.split.train),
        show=show_campaign,
        files=lambda made: {f"programs/{key}-{{partition}}.py": made.selected.code},
    )


def campaign(experiment: Experiment, name: str, arm: SearchArm) -> Step[Campaign]:
    plan = task_plan()
    warm = (warm_program(experiment, arm),) if arm.start == "warm" else ()
    judge = None if arm.judge in ("self", "none") else NamedJudge(arm.judge, experiment, arm)

    async def body(inputs: Inputs) -> Campaign:
        runner = runner_for(inputs, [task.id for task in inputs.read(plan).tasks], arm)
        start = inputs.read(warm[0]).selected.code if warm else runner.world.kit().seed_program
        check = _source_check(inputs, arm) if arm.source_constraint else None
        signal = judge.load(inputs) if judge else None
        return await ProgramSearch(arm, start, runner, signal, inputs.model, check).run()

    def settings(place: Place) -> Mapping[str, object]:
        method = arm.model_dump(exclude={*Arm.model_fields, "cross_judges", "warm_rounds"})
        seeds = {"seeds": [experiment.seed, arm.seed]}
        source = place.source
        check = [source.world.fingerprint, tasks_digest(source, source.split.check)] if arm.source_constraint else None
        return {
            **method,
            **seeds,
            **world_settings(place),
            **(judge.settings(place) if judge else {}),
            "check set": check,
        }

    return Step(
        key=deployment_key(name),
        group="deploy",
        description=f"One campaign of {arm.rounds} rounds from a {arm.start} start "
        f"(proposer: `{arm.proposer}`, judge: `{arm.judge}`).",
        grain="repeat",
        output=Campaign,
        body=body,
        parents=(plan, *warm, *(judge.parents if judge else ())),
        worlds=experiment.worlds_of(arm),
        settings=settings,
        code=JUDGING_CODE,
        roles=(*_roles(arm), *(judge.roles if judge else ())),
        arm=arm,
        labels=LabelAccess("source", lambda place: place.source.split.check) if arm.source_constraint else None,
        show=show_campaign,
        files=lambda made: {f"programs/{name}-{{partition}}.py": made.selected.code},
    )


def runner_for(place: Place, tasks: Sequence[str], arm: SearchArm) -> Runner:
    assert isinstance(place.world, ProgramWorld)
    return Runner(place.world, place.tasks(tasks), arm.asks_allowed)


def world_settings(place: Place) -> Mapping[str, object]:
    assert isinstance(place.world, ProgramWorld)
    kit = place.world.kit()
    return {
        "world": place.world.fingerprint,
        "seed program": digest(kit.seed_program),
        "interface": digest(kit.interface),
    }


def _roles(arm: SearchArm) -> tuple[Role, ...]:
    proposes = arm.judge == "self" or (arm.rounds > 0 and arm.proposer != "numeric")
    needs: dict[Role, bool] = {"proposer": proposes, "agent": arm.asks_allowed > 0}
    return tuple(role for role, needed in needs.items() if needed)


def _source_check(inputs: Inputs, arm: SearchArm) -> SourceCheck:
    return SourceCheck(runner_for(inputs.source, inputs.source.split.check, arm), partial(_rewards, inputs))


async def _rewards(inputs: Inputs, outcomes: Sequence[Outcome]) -> list[float]:
    return [(await inputs.truth.label(outcome.as_attempt(), inputs.model)).reward for outcome in outcomes]
