import pytest
from scipy import stats

from selfsuite_dagster.analysis.comparisons import groups_of, statistics
from selfsuite_dagster.analysis.notices import notices
from selfsuite_dagster.records.analysis import ArmDesign, Design, Outcomes
from selfsuite_dagster.records.errors import BadInput


def solved(arm, counts, world="w", of=50):
    """In each repeat, the arm solves its first so many tasks."""
    return [
        Outcomes(arm=arm, world=world, repeat=str(repeat), values={f"t{n}": n < count for n in range(of)})
        for repeat, count in enumerate(counts)
    ]


def design_for(outcomes, arms=(), **fields):
    worlds = {part.arm: tuple({each.world: 1 for each in outcomes if each.arm == part.arm}) for part in outcomes}
    designs = {arm: ArmDesign(worlds=its, regime="label-free") for arm, its in worlds.items()} | dict(arms)
    return Design(**{"arms": designs, "groups": {p.world: p.world for p in outcomes}, "baseline": "base"} | fields)


def compared(outcomes, **fields):
    design = design_for(outcomes, **fields)
    return {
        (row.arm, row.baseline, row.group): row for row in statistics(design, outcomes, groups_of(design)).comparisons
    }


BASE = solved("base", [30, 35, 40, 32, 38])
AHEAD = solved("ahead", [31, 36, 41, 32, 40])


def test_a_group_pools_tasks_within_a_repeat_and_not_the_means_of_worlds():
    outcomes = [
        *solved("base", [0, 0], "small", 2),
        *solved("arm", [2, 1], "small", 2),
        *solved("base", [4, 4], "large", 8),
        *solved("arm", [4, 3], "large", 8),
        *solved("base", [0, 0], "other", 10),
        *solved("arm", [0, 2], "other", 10),
    ]
    rows = compared(outcomes, groups={"small": "both", "large": "both", "other": "other"})
    both, overall = rows["arm", "base", "both"], rows["arm", "base", "overall"]
    assert (both.mean, both.sd, both.gained, both.lost) == pytest.approx((0.1, 0.02**0.5, 3, 1))
    assert (overall.mean, overall.sd, overall.p) == (pytest.approx(0.1), 0, None)
    assert overall.verdict == "inconclusive"


def test_holm_takes_back_a_verdict_that_one_arm_alone_would_get():
    assert compared(BASE + AHEAD)["ahead", "base", "overall"].verdict == "better"
    rows = compared(BASE + AHEAD + solved("noisy", [35, 30, 41, 30, 39]))
    ahead = rows["ahead", "base", "overall"]
    assert (ahead.p_holm, ahead.verdict) == (pytest.approx(2 * ahead.p), "inconclusive")


def test_named_pairs_are_a_family_of_their_own():
    outcomes = BASE + AHEAD + solved("behind", [20, 24, 31, 22, 28])
    rows = compared(outcomes, pairs=(("behind", "ahead"), ("ahead", "base")))
    pair = rows["behind", "ahead", "overall"]
    assert (pair.p_holm, pair.verdict) == (pair.p, "worse")
    assert rows["ahead", "base", "overall"].verdict == "better"


def test_one_repeat_gives_a_task_level_interval_only_if_tasks_are_independent():
    outcomes = solved("base", [30]) + solved("arm", [36])
    row = compared(outcomes)["arm", "base", "overall"]
    assert (row.method, row.n) == ("paired by task", 50)
    assert row.p == pytest.approx(stats.ttest_1samp([1] * 6 + [0] * 44, 0).pvalue)
    assert "task-level" in row.note
    learner = compared(outcomes, arms={"arm": ArmDesign(worlds=("w",), independent=False)})["arm", "base", "overall"]
    assert (learner.mean, learner.p, learner.verdict) == (pytest.approx(0.12), None, "inconclusive")


def test_an_arm_in_fewer_worlds_is_compared_there_and_says_so():
    row = compared(BASE + AHEAD + solved("base", [0] * 5, "hard"))["ahead", "base", "overall"]
    assert (row.mean, row.note) == (pytest.approx(0.02), "covers only w")


def test_an_unfinished_arm_is_left_out_of_its_groups_and_named():
    outcomes = BASE + AHEAD + solved("base", [0] * 5, "hard")
    arms = {"ahead": ArmDesign(worlds=("w", "hard"))}
    assert list(compared(outcomes, arms=arms)) == [("ahead", "base", "w")]
    assert list(notices(design_for(outcomes, arms), outcomes)) == ["Unfinished, and so left out: ahead (in hard)."]


def test_success_and_reward_are_never_pooled_or_compared():
    outcomes = BASE + solved("search", [10] * 5, "shop")
    design = design_for(outcomes, {"search": ArmDesign(worlds=("shop",), metric="reward")})
    found = statistics(design, outcomes, groups_of(design))
    assert found.comparisons == ()
    overall = [(mean.arm, mean.metric, mean.mean) for mean in found.means if mean.group == "overall"]
    assert overall == [("base", "success", pytest.approx(0.7)), ("search", "reward", pytest.approx(0.2))]


def test_a_missing_task_is_never_passed_over():
    with pytest.raises(BadInput, match="'arm' lacks task 't49'"):
        compared(BASE + solved("arm", [30] * 5, of=49))


def test_replaying_the_same_trials_is_no_new_evidence():
    once = compared(solved("base", [30]) + solved("arm", [32]))["arm", "base", "overall"]
    outcomes = solved("base", [30] * 5) + solved("arm", [32, 32, 32, 31, 33])
    assert compared(outcomes)["arm", "base", "overall"].verdict == "better"
    row = compared(outcomes, replayed=("w",))["arm", "base", "overall"]
    assert (row.method, row.n, row.verdict) == ("paired by task", 50, "inconclusive")
    assert row.p == pytest.approx(stats.ttest_1samp([1, 0.8, 0.2] + [0] * 47, 0).pvalue)
    same = compared(solved("base", [30] * 5) + solved("arm", [32] * 5), replayed=("w",))["arm", "base", "overall"]
    assert (same.ci_low, same.ci_high) == pytest.approx((once.ci_low, once.ci_high))


def test_replayed_trials_beside_a_learner_give_no_interval():
    arms = {"ahead": ArmDesign(worlds=("w",), independent=False)}
    row = compared(BASE + AHEAD, arms=arms, replayed=("w",))["ahead", "base", "overall"]
    assert (row.mean, row.p, row.verdict) == (pytest.approx(0.02), None, "inconclusive")
