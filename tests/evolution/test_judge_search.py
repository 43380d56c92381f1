import json
from dataclasses import replace

import pytest

from selfsuite_dagster.evolution.constants import same_but_for_numbers, with_constants
from selfsuite_dagster.evolution.fidelity import fidelity, isotonic
from selfsuite_dagster.evolution.judge_search import Labelled, evolve_judge
from selfsuite_dagster.evolution.judges import Case, grown_from_seed, rubric_judge, seed_judge
from selfsuite_dagster.evolution.sandbox import play
from selfsuite_dagster.evolution.tool_attempts import trajectory_of, verdict_on
from selfsuite_dagster.experiment.judge import JudgeSettings
from selfsuite_dagster.records.attempt import Attempt, Message, ReadBack, ToolCall
from selfsuite_dagster.records.judge import FrozenJudge
from tests.support.endpoint import schema_name
from tests.support.evolution import Range, Rewrites, needs_confinement, text_of
from tests.support.models import scripted_model

pytestmark = [pytest.mark.anyio, needs_confinement]


def labelled(part, *rewards):
    cases = [
        Case(f"id-{part}-{n}", {"instruction": f"{part} task {n}", "steps": [], "final_observation": reward})
        for n, reward in enumerate(rewards)
    ]
    return Labelled(part, cases, rewards)


SOURCE = {
    "train": labelled("train", 0, 0.5, 1, 1),
    "validation": labelled("validation", 0, 0.5, 1),
    "holdout": labelled("holdout", 0, 0.5, 1),
}


def judge_scoring(expression):
    return f"""
def extract(trajectory):
    return trajectory["instruction"], trajectory["final_observation"]
def assess(evidence):
    return {{"score": float(ask("Score it."))}}
def adjust(evidence, assessment):
    task, seen = evidence
    return {{"score": {expression}, "passed": False, "repair": "Try again."}}
"""


async def test_training_picks_the_parent_and_unseen_validation_the_result():
    general, overfitted = judge_scoring("0.8 * seen"), judge_scoring("seen if 'train' in task else 1 - seen")
    script = Rewrites(general, overfitted, judge_scoring("2"), judge_scoring("1"))
    evolved = await evolve_judge(SOURCE, "", JudgeSettings(rounds=4, model_call=False), scripted_model(script))

    assert [each.promoted for each in evolved.candidates] == [True, True, True, False, False]
    assert (evolved.selected, evolved.judge.code, evolved.validation_mae[3]) == (1, general, None)
    holdout = {each.judge: each.mae for each in evolved.fidelity if each.part == "holdout"}
    assert holdout == pytest.approx({"evolved": 0.1, "seed": 0.4, "constant": 1.25 / 3})
    assert "from 0 to 1. It returned" in script.prompts[3]
    prompts = "".join(script.prompts)
    assert "train task" in prompts and not any(text in prompts for text in ("validation task", "holdout task", "id-"))


@pytest.mark.parametrize(("evidence", "calls"), [("1 / (1 - seen)", 0), ("seen", 4)])
async def test_a_judge_is_paid_for_only_once_it_can_read_every_trajectory(monkeypatch, evidence, calls):
    monkeypatch.setattr(play, "BATCH_SIZE", 2)
    code = f"""
def extract(trajectory):
    seen = trajectory["final_observation"]
    return {evidence}
def assess(evidence):
    return {{"score": float(ask("Score it."))}}
def adjust(evidence, assessment):
    return assessment
"""
    model = scripted_model(lambda request: "0.5")
    judged = await grown_from_seed(FrozenJudge(code=code)).judge_all(SOURCE["train"].cases, model, strict=True)
    assert (len(judged.judgements), model.client.journal.mark()) == (calls, calls)
    assert ("ZeroDivisionError" in (judged.error or "")) == (not calls)


async def test_prompt_only_evolution_changes_only_the_prompt():
    def script(request):
        if schema_name(request) == "PromptRewrite":
            return json.dumps({"summary": "", "prompt": 'Say what it "ended" on.'})
        text = text_of(request)
        return json.dumps({"score": float(text.rpartition(" ")[2]) if '"ended"' in text else 0.5})

    evolved = await evolve_judge(SOURCE, "", JudgeSettings(rounds=1), scripted_model(script), prompt_only=True)
    assert evolved.selected == 1
    assert same_but_for_numbers(
        with_constants(seed_judge().seed, {"PROMPT": 'Say what it "ended" on.'}), evolved.judge.code
    )


@pytest.mark.parametrize(("without", "score", "calls"), [(None, 0.4, 1), ("assess", 0.1, 0), ("adjust", 0.3, 1)])
async def test_the_ablations_skip_one_stage(without, score, calls):
    judge = grown_from_seed(FrozenJudge(code=judge_scoring("assessment.get('score', 0) + 0.1"), without=without))
    model = scripted_model(lambda request: "0.3")
    (judgement,) = await judge.judge_batch(SOURCE["train"].cases[:1], model)
    assert (judgement.score, len(model.calls)) == (pytest.approx(score), calls)


async def test_the_rubric_judge_uses_the_worlds_rubric_and_its_calibration():
    model = scripted_model(lambda request: 'So: {"score": 0.5}' if "Closer is better." in text_of(request) else "?")
    rubric, cases = rubric_judge(Range()), SOURCE["train"].cases[:1]
    calibrated = replace(rubric, frozen=rubric.frozen.model_copy(update={"calibration": ((0.25, 0.5), (0.75, 1))}))
    assert [(await judge.judge_batch(cases, model))[0].score for judge in (rubric, calibrated)] == [0.5, 0.75]


def test_isotonic_calibration_pools_ties_and_violations():
    assert isotonic([0.9, 0.1, 0.5, 0.5, 0.7], [1, 0, 1, 0.5, 0]) == ((0.1, 0), (0.5, 0.5), (0.7, 0.5), (0.9, 1))


def test_fidelity_gives_the_errors_of_each_kind_of_reward():
    measured = fidelity("judge", "holdout", [0.125, 0.25, 0.75, 0.875], [0, 0.5, 0.625, 1])
    kinds = [(each.trajectories, each.mae, each.bias) for each in (measured.zero, measured.partial, measured.exact)]
    assert kinds == [(1, 0.125, 0.125), (2, 0.1875, -0.0625), (1, 0.125, -0.125)]
    assert (measured.mae, measured.spearman) == pytest.approx((0.625 / 4, 1))


ATTEMPT = Attempt(
    task="hidden-id",
    request="Refund me.",
    messages=(
        Message(role="system", content="policy"),
        Message(role="user", content="Refund me."),
        Message(role="tool", content="hidden device state", private=True),
        Message(role="assistant", tool_calls=(ToolCall(id="1", name="refund", arguments="{}"),)),
        Message(role="tool", content="Refused.", error=True),
    ),
    ending="agent_stop",
    read_back=ReadBack(status="observed", text="not refunded"),
    end_state="hidden end state",
)


def test_a_judge_sees_only_the_public_side_of_an_attempt():
    assert trajectory_of(ATTEMPT) == {
        "instruction": "Refund me.",
        "steps": [
            {"observation": "Refund me.", "action": {"text": "", "calls": [{"name": "refund", "arguments": "{}"}]}}
        ],
        "final_observation": {"text": "[tool error] Refused.", "finished": True, "read_back": "not refunded"},
    }


async def test_the_gate_gives_the_repair_text_and_no_verdict_if_the_judge_crashes():
    model = scripted_model(None)
    failed, unknown = [
        await verdict_on(ATTEMPT, grown_from_seed(FrozenJudge(code=judge_scoring(score), without="assess")), model)
        for score in ("0.2", "1 / 0")
    ]
    assert (failed.outcome, failed.score, failed.judges[0].reason) == ("fail", 0.2, "Try again.")
    assert (unknown.outcome, unknown.judges[0].abstained) == ("unknown", "unreadable")
