"""The simulated model must answer every prompt of the product in a form that is accepted the first time."""

import asyncio
import subprocess
import sys

import pytest

from selfsuite_dagster.deploy.loop import deploy
from selfsuite_dagster.deploy.setup import Setup
from selfsuite_dagster.evolution.judge_search import Labelled, evolve_judge
from selfsuite_dagster.evolution.judges import Case
from selfsuite_dagster.evolution.tool_attempts import LAYOUT, trajectory_of
from selfsuite_dagster.experiment.judge import JudgeSettings
from selfsuite_dagster.experiment.retry_arm import RETRY_PRESETS
from selfsuite_dagster.records.memory import Lessons, Playbook
from selfsuite_dagster.suite.architect import author_suite
from selfsuite_dagster.suite.judging import judge_attempt
from selfsuite_dagster.worlds.helpdesk import truth
from selfsuite_dagster.worlds.helpdesk.simulated import simulated_reply, traps
from selfsuite_dagster.worlds.helpdesk.world import Helpdesk
from tests.support.agents import attempter, recording
from tests.support.endpoint import schema_name
from tests.support.models import scripted_model

pytestmark = pytest.mark.anyio

WORLD = Helpdesk()
TRUTH = truth.load(WORLD)
MATERIALS = WORLD.materials()


async def played(model, count, guidance=""):
    made = await asyncio.gather(*(attempter(WORLD, model).attempt(t, 0, guidance) for t in WORLD.tasks()[:count]))
    return made, [await TRUTH.reward(attempt, None) for attempt in made]


def test_it_imports_neither_the_truth_nor_the_tasks():
    code = "import sys, selfsuite_dagster.worlds.helpdesk.simulated; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    beside = [name for name in modules if name.startswith("selfsuite_dagster.worlds.helpdesk.")]
    assert beside
    assert all(".simulated" in name for name in beside)


def test_advice_names_its_own_trap_alone_and_makes_it_rarer():
    for trap in traps.TRAPS:
        assert traps.named_in(trap.advice) == [trap]
        plain, warned = (sum(trap in traps.slips(seed, text) for seed in range(600)) for text in ("", trap.advice))
        assert plain / 600 == pytest.approx(trap.rate, abs=0.06)
        assert 0 < warned < plain / 2


async def test_its_attempts_depend_on_the_sample_and_the_guidance_alone():
    first, rewards = await played(scripted_model(simulated_reply), 40)
    assert (await played(scripted_model(simulated_reply), 40))[0] == first
    assert (await played(scripted_model(simulated_reply).at(repeat=1), 40))[0] != first
    _, guided = await played(scripted_model(simulated_reply), 40, traps.advice(traps.TRAPS))
    assert 0 < sum(rewards) < sum(guided)


async def test_its_judges_are_useful_and_fallible():
    model = scripted_model(simulated_reply)
    suite = await author_suite(MATERIALS, [], model, self_critique=True)
    made, rewards = await played(model, 60)
    verdicts = await asyncio.gather(*(judge_attempt(suite, attempt, MATERIALS, model) for attempt in made))
    agreed = sum((verdict.outcome == "pass") == reward for verdict, reward in zip(verdicts, rewards, strict=True))
    assert 42 <= agreed < 60
    assert all(verdict.brief.items and not verdict.brief.dropped for verdict in verdicts)


@pytest.mark.parametrize(
    ("preset", "schemas"),
    [
        (
            "selfsuite",
            {"BriefDraft", "Grounding", "GateCheck", "JudgeReply", "Feedback", "Route", "Ranking", "NewLessons"},
        ),
        ("selfsuite_plus", {"Preference"}),
        ("selfsuite_monolithic", {"MonolithicSuiteSpec"}),
        ("ace", {"Reflection", "PlaybookDeltas"}),
        ("ace_collapsing", {"PlaybookRewrite"}),
    ],
)
async def test_arms_learn_on_it_with_no_reply_refused(preset, schemas):
    script, arm = recording(simulated_reply), RETRY_PRESETS[preset]
    model = scripted_model(script)
    suite = await author_suite(MATERIALS, [], model, monolithic=arm.monolithic)
    setup = Setup(arm, MATERIALS, attempter(WORLD, model), model, suite, Lessons(), Playbook())
    deployment = await deploy(setup, WORLD.tasks()[: 80 if arm.selector == "pairwise" else 25])
    assert schemas <= set(map(schema_name, script.requests))
    assert all(len(request["messages"]) == 2 for request in script.requests if schema_name(request))
    assert deployment.playbook.bullets if arm.memory == "playbook" else deployment.lessons.lessons


@pytest.mark.parametrize("prompt_only", [False, True])
async def test_a_judge_evolves_on_it(prompt_only):
    model = scripted_model(simulated_reply)
    made, rewards = await played(model, 16)
    cases = [Case(attempt.task, trajectory_of(attempt)) for attempt in made]
    source = {part: Labelled(part, cases[n::2], rewards[n::2]) for n, part in enumerate(["train", "validation"])}
    settings = JudgeSettings(rounds=2, proposer="model")
    evolved = await evolve_judge(source, LAYOUT, settings, model, prompt_only=prompt_only)
    assert [candidate.rejection for candidate in evolved.candidates if candidate.rejection] == []
    assert len({candidate.code for candidate in evolved.candidates}) > 1
    assert min(evolved.validation_mae) < 0.4
