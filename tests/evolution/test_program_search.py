import json

import pytest
from pydantic import create_model

from selfsuite_dagster.evolution import proposers
from selfsuite_dagster.evolution.judges import grown_from_seed, rubric_judge, written_judge
from selfsuite_dagster.evolution.program_search import ProgramSearch, SourceCheck, names_a_task
from selfsuite_dagster.evolution.runs import Runner
from selfsuite_dagster.evolution.sandbox import play
from selfsuite_dagster.experiment.search_arm import SearchArm
from selfsuite_dagster.records.errors import SelfsuiteError
from selfsuite_dagster.records.judge import FrozenJudge
from selfsuite_dagster.records.sources import code_digest
from tests.support.endpoint import OVERFLOW
from tests.support.evolution import Range, Rewrites, aiming, needs_confinement, text_of
from tests.support.models import scripted_model

pytestmark = [pytest.mark.anyio, needs_confinement]
WORLD = Range()
RUNNER = Runner(WORLD, WORLD.tasks())
JUDGE = written_judge(WORLD)


async def campaign(script, signal=JUDGE, source_check=None, model=None, **keys):
    arm = SearchArm(rounds=len(script.codes), **keys)
    return await ProgramSearch(arm, aiming(0.25), RUNNER, signal, model or scripted_model(script), source_check).run()


async def test_a_campaign_outlives_broken_programs_and_tells_the_proposer_why():
    script = Rewrites(aiming("float('nan')"), aiming(1) + "# shot-2", aiming("1 / 0"), aiming(0.75))
    made = await campaign(script)
    assert [each.score for each in made.candidates] == [0.25, None, None, None, 0.75]
    assert [len(outcomes) for outcomes in made.outcomes] == [4, 0, 0, 0, 4]
    for prompt, told in zip(script.prompts, ["AIM BETTER", "NaN", "names one of", "ZeroDivision"], strict=True):
        assert told in prompt
    assert "shot-" not in script.prompts[0] + script.prompts[1]


async def test_scalar_feedback_shows_scores_and_trajectories_alone():
    script = Rewrites(aiming(0.5))
    await campaign(script, feedback="scalar")
    (prompt,) = script.prompts
    assert "scored 0.250" in prompt and '"action": 0.25' in prompt
    assert "AIM BETTER" not in prompt and "off target" not in prompt


async def test_self_selection_goes_by_the_proposers_own_score():
    def flatter(request):
        return json.dumps({"reason": "", "score": 0.9 if "GAIN = 0.1" in text_of(request) else 0.3})

    made = await campaign(Rewrites(aiming(1), aiming(0.1), others=flatter), signal=None, judge="self")
    assert [(each.score, each.promoted) for each in made.candidates] == [(0.3, True), (0.3, False), (0.9, True)]


@pytest.mark.parametrize(("tolerance", "selected"), [(0, 0), (0.25, 1)])
async def test_the_source_constraint_bars_a_better_judged_program(tolerance, selected):
    async def source_prefers_low_gains(outcomes):
        return [1 - outcome.end_state for outcome in outcomes]

    check = SourceCheck(RUNNER, source_prefers_low_gains)
    made = await campaign(Rewrites(aiming(0.5)), source_check=check, tolerance=tolerance)
    assert made.selected.round == selected and made.candidates[1].score == 0.5


async def test_a_finished_campaign_replays_without_running_anything(monkeypatch):
    script = Rewrites(aiming(0.5), aiming("1 / 0"))
    model = scripted_model(script)
    first = await campaign(script, model=model)
    monkeypatch.setattr(play, "start_worker", None)
    assert await campaign(script, model=model) == first and len(script.prompts) == 2


async def test_a_crash_of_a_program_that_was_already_chosen_costs_only_its_episode(monkeypatch):
    monkeypatch.setattr(play, "BATCH_SIZE", 3)
    run = await RUNNER.run("def act(x, memory):\n    assert x != 2\n    return x", JUDGE, scripted_model(None))
    assert [(each.judge_score, each.as_attempt().finished) for each in run.outcomes] == [
        (1, True),
        (0, False),
        (1, True),
        (1, True),
    ]


@pytest.mark.parametrize(("crashes_on", "calls"), [(8, 0), (None, 4)])
async def test_no_judge_is_paid_for_a_candidate_that_crashes_in_any_batch(monkeypatch, crashes_on, calls):
    monkeypatch.setattr(play, "BATCH_SIZE", 3)
    model = scripted_model(lambda request: '{"score": 0.5}')
    code = f"def act(x, memory):\n    assert x != {crashes_on}\n    return x"
    run = await RUNNER.run(code, rubric_judge(WORLD), model, strict=True)
    assert (bool(run.error), len(run.outcomes), model.client.journal.mark()) == (not calls, calls, calls)


async def test_an_action_of_any_size_reaches_the_judge():
    run = await RUNNER.run(aiming(10**30), JUDGE, scripted_model(None), strict=True)
    assert [(each.judge_score, each.judge_crashed) for each in run.outcomes] == [(0, False)] * 4


def test_a_number_or_a_longer_name_is_not_a_task_id():
    assert not names_a_task("x = 17  # shot-10", ["17", "shot-1"])
    assert names_a_task("if task == 'shot-1':", ["17", "shot-1"])


@pytest.mark.parametrize(
    ("judge", "reply", "cause"),
    [
        (rubric_judge(WORLD), OVERFLOW, "no readable reply"),
        (rubric_judge(WORLD), "I cannot say.", "no readable reply"),
        (grown_from_seed(FrozenJudge(code="def extract(seen): seen['steps'][0]['action']['calls']")), "", "TypeError"),
    ],
)
async def test_a_judge_that_cannot_judge_stops_the_search_before_any_proposal(judge, reply, cause):
    script = Rewrites(aiming(1), others=lambda request: reply)
    with pytest.raises(SelfsuiteError, match=f"every episode.*{cause}"):
        await campaign(script, signal=judge)
    assert not script.prompts


@pytest.mark.parametrize("reply", [OVERFLOW, "I cannot say."])
async def test_the_search_goes_ahead_once_the_judges_endpoint_is_mended(reply):
    script = Rewrites(aiming(1), others=lambda request: reply)
    model = scripted_model(script)
    with pytest.raises(SelfsuiteError, match="every episode") as failure:
        await campaign(script, signal=rubric_judge(WORLD), model=model)
    await model.client.forget(failure.value)
    script.others = lambda request: '{"score": 0.5}'
    assert (await campaign(script, signal=rubric_judge(WORLD), model=model)).selected.score == 0.5


async def test_an_edit_to_the_form_of_a_rewrite_asks_the_proposer_again(monkeypatch):
    script = Rewrites(aiming(0.5), aiming(0.75))
    model = scripted_model(script)
    arm = SearchArm(rounds=1)
    await ProgramSearch(arm, aiming(0.25), RUNNER, JUDGE, model).run()
    monkeypatch.setattr(proposers, "Rewrite", create_model("Rewrite", __base__=proposers.Rewrite, note=(str, "")))
    monkeypatch.setattr(proposers, "code_digest", lambda name: code_digest(name) + "!" * name.endswith("n/replies.py"))
    assert (await ProgramSearch(arm, aiming(0.25), RUNNER, JUDGE, model).run()).selected.score == 0.75
