import numpy as np
import pytest
from scipy.stats import ttest_1samp

from selfsuite_dagster.analysis.comparisons import groups_of, statistics
from selfsuite_dagster.analysis.power import detectable, smallest_effect
from selfsuite_dagster.records.analysis import ArmDesign, Design, Outcomes


def design(*arms, **about):
    each = ArmDesign(worlds=("desk",), **about)
    return Design(arms=dict.fromkeys(("plain", *arms), each), groups={"desk": "desk"}, baseline="plain")


def effect(design, tasks, past=None):
    return next(detectable(design, {"desk": tasks}, past)).effect


@pytest.mark.parametrize(("repeats", "alpha"), [(2, 0.05), (5, 0.05), (5, 0.05 / 15), (40, 0.01)])
def test_the_smallest_effect_is_detected_four_times_in_five(repeats, alpha):
    differences = np.random.default_rng(0).normal(smallest_effect(0.1, repeats, alpha), 0.1, (20_000, repeats))
    assert np.mean(ttest_1samp(differences, 0, axis=1).pvalue < alpha) == pytest.approx(0.8, abs=0.01)


def test_more_tasks_and_repeats_help_and_more_arms_hurt():
    base = effect(design("a"), [20] * 5)
    assert effect(design("a"), [80] * 5) == pytest.approx(base / 2)
    assert effect(design("a"), [20] * 10) < base < effect(design("a", "b"), [20] * 5)


def test_one_repeat_is_tested_by_task_only_if_tasks_are_independent():
    assert effect(design("a"), [500]) == pytest.approx(2.8 * (0.2 / 500) ** 0.5, rel=0.01)
    assert effect(design("a", independent=False), [500]) is None


def test_the_share_of_tasks_that_changed_in_a_past_run_replaces_the_assumption():
    outcomes = [
        Outcomes(arm=arm, world="desk", repeat="0", values={str(task): float(task < solved) for task in range(200)})
        for arm, solved in (("plain", 100), ("a", 110))
    ]
    past = statistics(design("a"), outcomes, groups_of(design("a")))
    assert effect(design("a"), [20] * 5, past) == pytest.approx(effect(design("a"), [20] * 5) / 2)


def test_replaying_the_same_trials_detects_no_smaller_effect():
    replayed = design("a").model_copy(update={"replayed": ("desk",)})
    assert effect(replayed, [50] * 5) == effect(design("a"), [50])
