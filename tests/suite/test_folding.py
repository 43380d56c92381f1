import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfsuite_dagster.suite.folding import fold
from tests.support.method import judge, said, suite_of
from tests.support.verdicts import restated_outcome, suites, verdicts_of

CASES = suites().flatmap(lambda suite: st.tuples(st.just(suite), verdicts_of(suite)))


@given(CASES, st.sampled_from([(), (), ("never refunded",)]))
def test_folding_is_the_rule_in_exact_arithmetic(case, missing):
    suite, verdicts = case
    judges = {j.name: (j.folding, j.weight) for j in suite.judges}
    expected = restated_outcome(judges, suite.aggregation, suite.threshold, verdicts, missing)
    assert fold(suite, verdicts, missing)[0] == expected


@given(CASES)
def test_neither_the_order_nor_what_an_abstainer_says_counts(case):
    suite, verdicts = case
    changed = [said(v.judge, 1 - v.score, not v.passed, v.abstained) if v.abstained else v for v in verdicts]
    assert fold(suite, changed[::-1]) == fold(suite, verdicts)


@given(CASES)
def test_a_kinder_verdict_never_turns_a_pass_into_anything_else(case):
    suite, verdicts = case
    outcome, score = fold(suite, verdicts)
    kinder_outcome, kinder_score = fold(suite, [said(verdicts[0].judge, 1, True, verdicts[0].abstained), *verdicts[1:]])
    assert 0 <= score <= kinder_score <= 1
    assert outcome != "pass" or kinder_outcome == "pass"


@pytest.mark.parametrize(("rule", "score"), [("min", 0.1), ("mean", 0.4), ("weighted", 0.55)])
def test_the_aggregate_is_over_soft_judges_and_may_equal_the_threshold(rule, score):
    suite = suite_of(judge("a", weight=3), judge("b"), judge("v", "veto"), aggregation=rule, threshold=score)
    assert fold(suite, [said("a", 0.7), said("b", 0.1), said("v", 0.0, passed=True)]) == ("pass", score)


def test_without_soft_judges_vetoes_decide_and_give_the_score():
    suite = suite_of(judge("a", "veto"), judge("b", "veto"), aggregation="min", threshold=0.99)
    assert fold(suite, [said("a", 0.6), said("b", 0.9)]) == ("pass", 0.6)
