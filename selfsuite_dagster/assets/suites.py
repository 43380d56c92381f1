"""Assets that hold a suite before any calibration: authored by the architect, or pinned by the user."""

from typing import Literal

from selfsuite_dagster.assets.attempts import attempter, opening_settings
from selfsuite_dagster.assets.step import Inputs, Markdown, Metadata, Place, Step, fenced
from selfsuite_dagster.assets.variants import variant_key
from selfsuite_dagster.assets.world import tasks_digest, world_materials
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.base import digest, seeded
from selfsuite_dagster.records.suite import Suite
from selfsuite_dagster.suite.architect import author_suite
from selfsuite_dagster.suite.files import read_suite

SAMPLES = 3
ROLES: tuple[Role, ...] = ("architect", "customer")


def design_settings(arm: RetryArm) -> dict[str, bool]:
    return {"self_critique": arm.self_critique, "monolithic": arm.monolithic}


def authored_suite(experiment: Experiment, arm: RetryArm) -> Step[Suite]:
    description = "A fresh suite for each repeat, authored from public materials and three unlabelled tasks (§4.1)."
    return _authored("authored_suite", "repeat", description, experiment, arm)


def onboarding_suite(experiment: Experiment, arm: RetryArm) -> Step[Suite]:
    description = "The one suite of a world that calibration starts from. It is authored without labels (§4.1)."
    return _authored("onboarding_suite", "world", description, experiment, arm)


def _authored(
    key: str, grain: Literal["world", "repeat"], description: str, experiment: Experiment, arm: RetryArm
) -> Step[Suite]:
    materials = world_materials()

    async def body(inputs: Inputs) -> Suite:
        samples = await together(map(attempter(inputs).opening, inputs.tasks(_sample_ids(inputs))))
        return await author_suite(inputs.read(materials), samples, inputs.model, **design_settings(arm))

    return Step(
        key=variant_key(key, experiment, arm, ROLES, **design_settings(arm)),
        group="self_design",
        description=description,
        grain=grain,
        output=Suite,
        body=body,
        parents=(materials,),
        settings=lambda place: {"sample tasks": tasks_digest(place, _sample_ids(place)), **opening_settings(place)},
        code=("suite/architect.py", "records/views.py"),
        roles=ROLES,
        arm=arm,
        show=show_suite,
    )


def _sample_ids(place: Place) -> list[str]:
    pool = place.split.onboarding or place.split.scored
    return seeded("samples", place.experiment.seed, *place.partition).sample(pool, min(SAMPLES, len(pool)))


def pinned_suite(experiment: Experiment, file: str) -> Step[Suite]:
    suite, provenance = read_suite(experiment.folder / file)

    async def body(inputs: Inputs) -> Suite:
        return suite

    return Step(
        key=f"pinned_suite_{digest(file)[:6]}",
        group="self_design",
        description="A suite file that the experiment pins, used as it stands.",
        grain="world",
        output=Suite,
        body=body,
        settings=lambda place: {file: digest(suite)},
        imported=provenance,
        show=lambda suite: {"file": file, **show_suite(suite)},
    )


def show_suite(suite: Suite) -> Metadata:
    sections = [f"**Passes** when no veto fails and the {suite.aggregation} of soft scores is ≥ {suite.threshold}."]
    for number, judge in enumerate(suite.judges, start=1):
        text = f"{judge.name}\n\n{judge.system_prompt}\n\n{judge.user_template}"
        sections += [f"### Judge {number}: {judge.folding}, weight {judge.weight:g}", fenced(text)]
    families = "\n".join(f"{family.name}: {family.description}" for family in suite.families)
    sections += ["### Brief policy", fenced(suite.brief_policy), "### Task families", fenced(families)]
    sections += ["### Feedback", fenced(suite.retry.feedback)]
    return {"judges": ", ".join(judge.name for judge in suite.judges), "suite": Markdown("\n\n".join(sections))}
