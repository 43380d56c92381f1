"""Equal arms with their own seeds, run by the real loop and compared by the real statistics."""

import random

import pytest

from selfsuite_dagster.analysis.comparisons import statistics
from selfsuite_dagster.deploy.loop import deploy
from selfsuite_dagster.records.analysis import ArmDesign, Design, Outcomes
from selfsuite_dagster.records.verdict import Verdict
from tests.support.method import Attempts, Script, arm_of, attempt, setup_of, tasks

COMPARISONS, REPEATS, TASKS = 1000, 5, tasks(12)
RIGHT, WRONG = attempt(1), attempt(2)
PASS, FAIL = Verdict(outcome="pass", score=1), Verdict(outcome="fail", score=0)
ARM = arm_of("selfsuite_no_memory", gate="evolved")
DESIGN = Design(arms={arm: ArmDesign(worlds=("w",)) for arm in "ab"}, groups={"w": "w"}, baseline="a")


async def successes(model, chances, dice):
    async def judge(made):
        return PASS if dice.random() < (0.75 if made is RIGHT else 0.1) else FAIL

    attempter = Attempts(lambda task, number: RIGHT if dice.random() < chances[task.id] else WRONG)
    runs = (await deploy(setup_of(ARM, model, attempter, evolved=judge), TASKS)).runs
    return {run.task: run.attempts[run.kept].attempt is RIGHT for run in runs}


@pytest.mark.anyio
async def test_the_interval_covers_zero_95_times_in_100():
    model, rows = Script().model, []
    for number in range(COMPARISONS):
        outcomes = []
        for repeat in range(REPEATS):
            difficulty = random.Random(f"{number}/{repeat}")
            chances = {task.id: difficulty.betavariate(2, 2) for task in TASKS}
            for arm in DESIGN.arms:
                values = await successes(model, chances, random.Random(f"{number}/{repeat}/{arm}"))
                outcomes.append(Outcomes(arm=arm, world="w", repeat=str(repeat), values=values))
        rows += statistics(DESIGN, outcomes, {"w": ["w"]}).comparisons
    covering = sum(row.p is not None and row.ci_low <= 0 <= row.ci_high for row in rows)
    print(f"{covering} of {len(rows)} intervals cover zero; {sum(row.p is None for row in rows)} were not given")
    assert 930 <= covering <= 970
