"""Scripted attempts and judges with known error rates, against the gain worked out on paper.

Every combination of events is one task, weighted by its probability, so the two agree exactly.
"""

import re
from fractions import Fraction as F
from itertools import product
from math import prod

import pytest

from selfsuite_dagster.deploy.loop import deploy
from selfsuite_dagster.records.task import Task
from tests.support.method import Attempts, Script, arm_of, attempt, judge, setup_of, suite_of

pytestmark = pytest.mark.anyio

P, Q = F(6, 10), F(7, 10)  # The first and the second attempt are correct.
FN, FP = F(1, 4), F(1, 10)  # The judge fails a correct attempt, or passes a wrong one.
ERR = F(1, 5)  # One pairwise answer, on a pair with one correct attempt, is wrong.

RETRY_OF_CORRECT, RETRY_OF_WRONG = P * FN, (1 - P) * (1 - FP)
GAIN_BY_A_PASS = RETRY_OF_WRONG * Q * (1 - FN) - RETRY_OF_CORRECT * (1 - Q) * FP
BOTH_FAIL_SECOND_CORRECT, BOTH_FAIL_FIRST_CORRECT = RETRY_OF_WRONG * Q * FN, RETRY_OF_CORRECT * (1 - Q) * (1 - FP)

# An event is six bits: each attempt is correct, the judge errs on each, the selector errs with each as A.
EVENTS = ["".join(bits) for bits in product("01", repeat=6)]


def probability(event):
    chances = [P, Q, *(FN if correct == "1" else FP for correct in event[:2]), ERR, ERR]
    return prod(chance if bit == "1" else 1 - chance for chance, bit in zip(chances, event, strict=True))


def first_mentioned(text):
    event, number = re.search(r"case (\d{6}), try (\d)", text).groups()
    return [bit == "1" for bit in event], int(number)


def judge_reply(text):
    """A correct attempt that is failed scores 0.25 above a wrong one."""
    event, number = first_mentioned(text)
    passed = event[number] != event[2 + number]
    return {"reason": "Scripted.", "passed": passed, "score": 1 if passed else 0.35 if event[number] else 0.1}


def preference(text):
    event, a = first_mentioned(text)
    return {"reason": "Scripted.", "better": "A" if event[a] != event[4 + a] else "B"}


async def measured(arm):
    """The gain over the first attempt, and the share of tasks retried."""
    attempter = Attempts(lambda task, number: attempt(number, task.id, f"case {task.id}, try {number}"))
    model = Script(JudgeReply=judge_reply, Preference=preference).model
    setup = setup_of(arm, model, attempter, suite=suite_of(judge("only", "veto")))
    runs = (await deploy(setup, [Task(id=event) for event in EVENTS])).runs
    gain = sum(probability(run.task) * (int(run.task[run.kept]) - int(run.task[0])) for run in runs)
    return gain, sum(probability(run.task) for run in runs if len(run.attempts) == 2)


@pytest.mark.parametrize(
    ("changes", "gain"),
    [
        ({}, GAIN_BY_A_PASS),
        ({"margin": 0.15}, GAIN_BY_A_PASS + BOTH_FAIL_SECOND_CORRECT),
        (
            {"selector": "pairwise", "thrifty": True},
            GAIN_BY_A_PASS + BOTH_FAIL_SECOND_CORRECT * (1 - ERR) ** 2 - BOTH_FAIL_FIRST_CORRECT * ERR**2,
        ),
        ({"selector": "last"}, RETRY_OF_WRONG * Q - RETRY_OF_CORRECT * (1 - Q)),
    ],
)
async def test_the_gain_of_a_gated_retry(changes, gain):
    arm = arm_of("selfsuite_no_memory", brief=False, **changes)
    assert await measured(arm) == (gain, RETRY_OF_CORRECT + RETRY_OF_WRONG)


@pytest.mark.parametrize(("preset", "second_kept"), [("retry_always", 0.5), ("retry_random", 0.3)])
async def test_the_controls_gain_only_what_the_second_attempt_is_better_by(preset, second_kept):
    many = [Task(id=f"{event} {copy}") for event in EVENTS for copy in range(100)]
    made = attempt()
    setup = setup_of(arm_of(preset), Script().model, Attempts(lambda *_: made), retry_share=0.3)
    runs = (await deploy(setup, many)).runs
    weights = {event: float(probability(event)) / 100 for event in EVENTS}
    gain = sum(weights[run.task[:6]] * (int(run.task[run.kept]) - int(run.task[0])) for run in runs)
    assert gain == pytest.approx(second_kept * float(Q - P), abs=0.02)  # Three standard errors.
    assert sum(run.kept for run in runs) / len(runs) == pytest.approx(second_kept, abs=0.02)
