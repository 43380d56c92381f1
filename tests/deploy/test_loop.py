import asyncio
import json

import pytest

from selfsuite_dagster.deploy.loop import Loop, deploy
from selfsuite_dagster.records.attempt import Message, ReadBack
from selfsuite_dagster.records.errors import Stop
from selfsuite_dagster.records.memory import Lessons
from selfsuite_dagster.records.verdict import JudgeVerdict, Verdict
from tests.support import method_script
from tests.support.endpoint import ScriptedEndpoint, schema_name
from tests.support.method import FAIL, PASS, SUITE, Attempts, Script, arm_of, attempt, lesson, setup_of, tasks
from tests.support.models import served_model

pytestmark = pytest.mark.anyio

KNOWN = Lessons(lessons=(lesson(1),), next_id=2)


def passes_order(order):
    return lambda text: PASS if f"order {order}: refunded" in text else FAIL


async def solved(arm, script, attempter=None, **given):
    return (await deploy(setup_of(arm, script.model, attempter, **given), tasks(1))).runs[0]


async def test_a_failed_attempt_is_retried_with_feedback_and_the_pass_is_kept():
    script, attempter = Script(JudgeReply=passes_order(1)), Attempts()
    run = await solved(arm_of("selfsuite", attempts=5), script, attempter)
    assert ([made.outcome for made in run.attempts], run.kept) == (["fail", "pass"], 1)
    first, second = attempter.guidance.values()
    assert first == ""
    assert run.attempts[1].feedback == method_script.tagged(second, "advice") != ""
    assert FAIL["reason"] in script.prompts("Feedback")[0]
    assert all(f"attempt {result}" in script.prompts("NewLessons")[0] for result in ("correct", "wrong"))


async def test_a_task_sees_the_lessons_of_all_earlier_tasks_and_moves_their_ledgers():
    deployment = await deploy(setup_of(arm_of("selfsuite"), Script(JudgeReply=PASS).model), tasks(3))
    assert [[each.id for each in run.lessons] for run in deployment.runs] == [[], [1, 2], [1, 2, 3, 4]]
    assert [each.helps for each in deployment.lessons.lessons] == [2, 2, 1, 1, 0, 0]


async def test_an_unknown_verdict_brings_no_retry_lesson_or_ledger_change():
    attempter = Attempts(lambda task, number: attempt(read_back=ReadBack(status="no_state")))
    deployment = await deploy(setup_of(arm_of("selfsuite"), Script().model, attempter, lessons=KNOWN), tasks(1))
    assert ([made.outcome for made in deployment.runs[0].attempts], deployment.lessons) == (["unknown"], KNOWN)


@pytest.mark.parametrize("preset", ["selfsuite", "selfsuite_plus", "retry_always"])
@pytest.mark.parametrize("irreversible", [0, 1])
async def test_an_irreversible_attempt_is_the_last_and_the_one_kept(preset, irreversible):
    attempter = Attempts(lambda task, number: attempt(number, irreversible=number == irreversible))
    deployment = await deploy(setup_of(arm_of(preset, attempts=3), Script(JudgeReply=FAIL).model, attempter), tasks(4))
    assert {(len(run.attempts), run.kept) for run in deployment.runs} == {(irreversible + 1, irreversible)}


async def test_a_world_may_refuse_a_retry():
    attempter = Attempts()
    attempter.can_retry = lambda task, made: False
    assert len((await solved(arm_of("selfsuite"), Script(JudgeReply=FAIL), attempter)).attempts) == 1


@pytest.mark.parametrize(
    ("reply", "step"),
    [("Route", "retrieve"), ("Feedback", "feedback"), ("Preference", "select"), ("NewLessons", "learn")],
)
async def test_a_step_without_a_usable_reply_is_skipped_on_the_record(reply, step):
    arm = arm_of("selfsuite", selector="pairwise")
    run = await solved(arm, Script(JudgeReply=FAIL, **{reply: "Hm."}), lessons=KNOWN)
    assert (run.skipped, len(run.attempts), run.kept) == ((step,), 2, 0)


async def test_an_outage_while_learning_ends_the_deployment():
    def outage(text):
        raise Stop("the endpoint is down")

    with pytest.raises(Stop):
        await solved(arm_of("selfsuite"), Script(NewLessons=outage))


async def test_the_agent_never_hears_of_judges_however_the_model_insists():
    attempter = Attempts()
    await solved(arm_of("selfsuite"), Script(JudgeReply=FAIL, Feedback={"instruction": "Please the judge."}), attempter)
    assert list(attempter.guidance.values()) == ["", ""]


@pytest.mark.parametrize(("repair", "reworded"), [("Refund order 2.", False), ("The judge wants order 2.", True)])
async def test_the_evolved_judges_repair_text_is_the_feedback(repair, reworded):
    async def evolved(made):
        return Verdict(outcome="fail", score=0, judges=(JudgeVerdict(judge="e", passed=False, score=0, reason=repair),))

    script = Script(Feedback={"instruction": "Refund order 2."})
    run = await solved(arm_of("selfsuite_evolved"), script, evolved=evolved)
    assert (run.attempts[1].feedback, len(script.prompts("Feedback"))) == ("Refund order 2.", reworded)
    assert script.prompts("JudgeReply") == []


async def test_briefing_shows_the_agent_the_brief_that_the_judges_get():
    script, attempter = Script(JudgeReply=PASS), Attempts()
    run = await solved(arm_of("selfsuite_briefing"), script, attempter)
    assert run.attempts[0].verdict.brief.items[0].text in attempter.guidance[run.task, 0]
    assert len(script.prompts("BriefDraft")) == 1


async def test_thrift_asks_for_one_brief_and_stops_at_a_veto_on_the_last_attempt():
    counts = {}
    for preset in ("selfsuite", "selfsuite_plus"):
        script = Script(JudgeReply=FAIL)
        run = await solved(arm_of(preset), script)
        assert [made.outcome for made in run.attempts] == ["fail", "fail"]
        counts[preset] = [len(script.prompts(name)) for name in ("BriefDraft", "Grounding", "GateCheck", "JudgeReply")]
    assert counts == {"selfsuite": [2, 2, 2, 4], "selfsuite_plus": [1, 1, 1, 3]}


async def test_thrift_judges_neither_a_twin_nor_an_attempt_on_which_nothing_hangs():
    script = Script(JudgeReply=FAIL)
    run = await solved(arm_of("selfsuite_plus"), script, Attempts(lambda task, number: attempt()))
    assert ([made.outcome for made in run.attempts], len(script.prompts("JudgeReply"))) == (["fail", "fail"], 2)

    script = Script()
    await solved(arm_of("selfsuite_plus", memory="none"), script, Attempts(lambda *_: attempt(irreversible=True)))
    assert script.requests == []


@pytest.mark.parametrize(("preset", "made"), [("selfsuite_plus", 3), ("selfsuite", 5)])
async def test_thrift_stops_once_two_attempts_agree_in_effect(preset, made):
    def alternating(task, number):
        return attempt(number % 2, messages=(Message(role="assistant", content=f"Try {number}."),))

    run = await solved(arm_of(preset, attempts=5), Script(JudgeReply=FAIL), Attempts(alternating))
    assert len(run.attempts) == made


async def test_coevolution_revises_after_each_window_with_a_dispute_and_keeps_the_families():
    def verdict(text):
        return FAIL if "final state" in text and ("number 1." in text or "number 5." in text) else PASS

    revised = method_script.SUITE | {"brief_policy": "REVISED", "families": [{"name": "new", "description": ""}]}
    script = Script(JudgeReply=verdict, SuiteSpec=revised)
    deployment = await deploy(setup_of(arm_of("coevolution", revise_every=2), script.model), tasks(6))

    (revision,) = deployment.revisions
    assert (deployment.suite, revision.after_tasks, revision.suite.families) == (SUITE, 2, SUITE.families)
    assert ["REVISED" in prompt for prompt in script.prompts("BriefDraft")] == [False] * 3 + [True] * 5
    (asked,) = script.prompts("SuiteSpec")
    assert "number 1." in asked and "number 0." not in asked


async def test_the_random_gate_retries_exactly_the_share_and_draws_by_sample():
    async def retried(repeat):
        script = Script()
        setup = setup_of(arm_of("retry_random"), script.model.at(repeat=repeat), retry_share=7 / 25)
        runs = (await deploy(setup, tasks(25))).runs
        assert script.requests == []
        return {run.task for run in runs if run.kept == 1}

    assert len(await retried(0)) == len(await retried(1)) == 7
    assert await retried(0) == await retried(0) != await retried(1)


@pytest.mark.parametrize("selector", ["keep_best", "pairwise"])
async def test_under_a_blind_gate_every_selector_meets_the_same_attempts(selector):
    script, attempter = Script(JudgeReply=passes_order(1)), Attempts()
    run = await solved(arm_of("retry_always", selector=selector), script, attempter)
    assert (run.kept, list(attempter.guidance.values()), script.prompts("Feedback")) == (1, ["", ""], [])


async def test_one_task_at_a_time_with_a_restart_equals_a_deployment():
    arm, saved, runs = arm_of("selfsuite"), Lessons().model_dump_json(), []
    for task in tasks(4):
        loop = Loop(setup_of(arm, Script().model, lessons=Lessons.model_validate_json(saved)))
        runs.append(await loop.solve(task))
        saved = loop.lessons.model_dump_json()
    whole = await deploy(setup_of(arm, Script().model), tasks(4))
    assert (tuple(runs), saved) == (whole.runs, whole.lessons.model_dump_json())


@pytest.mark.parametrize(("preset", "count"), [("selfsuite", 8), ("ace", 4)])
async def test_tasks_solved_at_once_lose_no_memory(preset, count):
    loop = Loop(setup_of(arm_of(preset), Script().model))
    await asyncio.gather(*map(loop.solve, tasks(4)))
    assert len(loop.lessons.lessons if loop.lessons else loop.playbook.bullets) == count


class Crowd(Attempts):
    """Notes how many attempts were under way at once, and how many openings had been asked for by each one's end."""

    def __init__(self):
        super().__init__()
        self.under_way, self.most, self.opened, self.opened_by_then = 0, 0, set(), []

    async def opening(self, task):
        self.opened.add(task.id)
        return task.instruction

    async def attempt(self, task, number, guidance):
        self.under_way += 1
        self.most = max(self.most, self.under_way)
        await asyncio.sleep(0.001 * (len(task.id) % 2 + 1))
        self.under_way -= 1
        self.opened_by_then.append(len(self.opened))
        return await super().attempt(task, number, guidance)


async def test_without_memory_a_bounded_number_of_tasks_run_side_by_side():
    crowd = Crowd()
    deployment = await deploy(setup_of(arm_of("plain"), Script().model, crowd, tasks_at_once=90), tasks(200))
    assert (crowd.most, [run.task for run in deployment.runs]) == (90, [task.id for task in tasks(200)])


@pytest.mark.parametrize("preset", ["selfsuite", "selfsuite_briefing", "selfsuite_plus_onboarded", "ace_warm"])
async def test_recorded_attempts_are_judged_but_no_guidance_is_paid_for(preset):
    script, crowd = Script(JudgeReply=FAIL), Crowd()
    setup = setup_of(arm_of(preset), script.model, crowd, replayed=True)
    deployment = await deploy(setup, tasks(3))
    judging = {"BriefDraft", "Grounding", "GateCheck", "JudgeReply", "Preference"}
    assert set(map(schema_name, script.requests)) <= judging
    assert (set(crowd.guidance.values()), crowd.most) == ({""}, 3)
    assert [len(run.attempts) for run in deployment.runs] == [setup.arm.attempts] * 3
    assert not setup.arm.warm or (deployment.lessons, deployment.playbook) != (None, None)


async def test_with_memory_tasks_run_in_turn_and_openings_are_fetched_ahead():
    crowd = Crowd()
    await deploy(setup_of(arm_of("ace"), Script().model, crowd), tasks(3))
    assert (crowd.most, crowd.opened_by_then) == (1, [3, 3, 3])


async def test_the_judges_and_the_briefs_gate_are_in_flight_together():
    all_three = asyncio.Barrier(3)

    async def script(request):
        if schema_name(request) in ("JudgeReply", "GateCheck"):
            await asyncio.wait_for(all_three.wait(), 20)
        return json.dumps(PASS) if schema_name(request) == "JudgeReply" else method_script.answer(request)

    with ScriptedEndpoint(script) as endpoint:
        async with served_model(endpoint.base_url) as model:
            deployment = await deploy(setup_of(arm_of("selfsuite_no_memory"), model), tasks(1))
    assert (deployment.runs[0].attempts[0].outcome, len(endpoint.requests)) == ("pass", 5)
