from itertools import combinations
from statistics import fmean

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from selfsuite_dagster.analysis.statistics import estimate, holm, pass_hat_k, welch

samples = st.lists(st.integers(-50, 50).map(lambda n: n / 50), min_size=2, max_size=12)


@given(samples)
def test_the_t_test_agrees_with_scipy(values):
    assume(len(set(values)) > 1)
    ours, theirs = estimate(values), stats.ttest_1samp(values, 0)
    assert (ours.p, ours.ci_low, ours.ci_high) == pytest.approx((theirs.pvalue, *theirs.confidence_interval()))


@given(samples, samples)
def test_welch_agrees_with_scipy(a, b):
    assume(len(set(a)) > 1 and len(set(b)) > 1)
    ours, theirs = welch(a, b), stats.ttest_ind(a, b, equal_var=False)
    assert (ours.p, ours.ci_low, ours.ci_high) == pytest.approx((theirs.pvalue, *theirs.confidence_interval()))


def test_differences_that_vary_only_by_rounding_give_no_interval():
    found = estimate([0.3 - 0.1, 0.4 - 0.2, 0.9 - 0.7])
    assert (found.sd, found.ci_low, found.p) == (0, None, None)
    assert "do not vary" in found.note


@pytest.mark.parametrize(("a", "b", "why"), [([1, 1], [0, 0], "neither arm varies"), ([1], [0, 1], "two values")])
def test_welch_says_why_it_gives_no_interval(a, b, why):
    assert welch(a, b).p is None
    assert why in welch(a, b).note


def test_holm_steps_down_and_never_falls():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([0.7, 0.6]) == [1, 1]


@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=5), min_size=1, max_size=6))
def test_pass_hat_k_is_the_share_of_subsets_that_all_succeed(tasks):
    ks = range(1, min(map(len, tasks)) + 1)
    assert pass_hat_k(tasks) == pytest.approx([fmean(fmean(map(all, combinations(t, k))) for t in tasks) for k in ks])
