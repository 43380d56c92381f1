import pytest

from selfsuite_dagster.evolution.constants import numbers_of
from selfsuite_dagster.evolution.loop import Evaluation, best_of, evolve
from selfsuite_dagster.evolution.proposers import Proposer
from selfsuite_dagster.experiment.judge import SearchSettings
from tests.support.evolution import Rewrites
from tests.support.models import scripted_model

pytestmark = pytest.mark.anyio


async def by_x(code, *, is_start):
    x = numbers_of(code)["X"]
    return Evaluation(x, rejection="Too big." if x > 0.9 else None, evidence=f"evidence of {x}")


async def search(script, rounds, evaluate=by_x, start="X = 0.2", best_of_n=False, repeat=0, **settings):
    proposer = Proposer(SearchSettings(**settings), "Improve it.", scripted_model(script).at(repeat=repeat))
    return await evolve(start, rounds, proposer, evaluate, best_of_n)


async def test_only_an_eligible_and_strictly_higher_score_is_promoted():
    script = Rewrites("X = 0.5", "X = 0.5\nY = 1", "X = 0.1", "X = 1.0", "X = 0.6")
    candidates = [trial.candidate for trial in await search(script, 5)]
    assert [each.promoted for each in candidates] == [True, True, False, False, False, True]
    assert [each.parent for each in candidates] == [None, 0, 1, 1, 1, 1]
    assert candidates[5].diff.endswith("-X = 0.5\n+X = 0.6")


async def test_the_proposer_sees_the_best_code_and_the_feedback_of_the_rejected():
    script = Rewrites("X = 0.5", "X = 0.1", "X = (", "X = 0.5  # same", "X = 0.6")
    await search(script, 5)
    _, _, after_worse, after_broken, after_same = script.prompts
    assert "```python\nX = 0.5\n```" in after_worse and "evidence of 0.1" in after_worse
    assert "SyntaxError" in after_broken and "evidence of 0.5" in after_broken
    assert "It is unchanged" in after_same


async def test_an_unreadable_reply_costs_one_round():
    trials = await search(lambda request: "I would rather not.", 2)
    assert [trial.candidate.rejection for trial in trials] == [None, *["The reply was cut off or unreadable."] * 2]


async def test_best_of_n_proposes_blindly_from_the_start():
    script = Rewrites("X = 0.5", "X = 0.7", "X = 0.6")
    trials = await search(script, 3, best_of_n=True)
    assert len(script.prompts) == 3 and len(set(script.prompts)) == 1
    assert best_of(trials).candidate.round == 2


async def near_the_optimum(code, *, is_start):
    numbers = numbers_of(code)
    return Evaluation(1 - abs(numbers["A"] - 3) / 10 - abs(numbers["B"] + 0.5) / 10 - abs(numbers["N"] - 4) / 10)


async def test_the_numeric_proposer_finds_the_optimum_without_a_model():
    settings = {"evaluate": near_the_optimum, "start": "A = 1.0\nB = 0.0\nN = 10", "proposer": "numeric"}
    tuned, again, other = [await search(None, 120, repeat=repeat, **settings) for repeat in (0, 0, 1)]
    blind = await search(None, 120, best_of_n=True, **settings)
    assert best_of(tuned).candidate.score > max(0.98, best_of(blind).candidate.score)
    assert numbers_of(best_of(tuned).candidate.code)["N"] == 4
    assert tuned == again != other


async def test_alternating_tunes_each_kept_rewrite():
    script = Rewrites("X = 0.4\nY = 1.0", "X = 0.01")
    trials = await search(script, 6, proposer="alternating", tuning_rounds=2)
    assert [trial.candidate.proposer for trial in trials[1:]] == ["model", "numeric", "numeric"] * 2
    assert all("Y" in trial.candidate.code for trial in trials if trial.candidate.proposer == "numeric")


async def test_a_program_without_numbers_is_not_tuned():
    async def constant(code, *, is_start):
        return Evaluation(0.5)

    trials = await search(None, 8, constant, start="BIG = 1e999", proposer="numeric")
    assert all("no upper-case numbers" in trial.candidate.rejection for trial in trials[1:])
