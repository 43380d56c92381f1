from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfsuite_dagster.records.verdict import Verdict
from selfsuite_dagster.suite.calibration import calibrate
from tests.support.method import judge, said, suite_of
from tests.support.verdicts import exact, restated_outcome, suites, verdicts_of

GRID = [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99]


def recorded(task, correct, *verdicts, missing=()):
    return f"task{task}", Verdict(outcome="fail", score=0, judges=verdicts, missing_actions=missing), correct


@st.composite
def onboardings(draw):
    suite, missing = draw(suites(most=3)), st.sampled_from([()] * 9 + [("never done",)])
    tasks = [*range(10), *draw(st.lists(st.integers(0, 9), max_size=2))]
    return suite, [recorded(n, draw(st.booleans()), *draw(verdicts_of(suite)), missing=draw(missing)) for n in tasks]


def as_tuple(suite):
    return {j.name: (j.folding, j.weight) for j in suite.judges}, suite.aggregation, suite.threshold


def measure(candidate, rows):
    pairs = [(restated_outcome(*candidate, v.judges, v.missing_actions) == "pass", y) for _, v, y in rows]
    classes = [[said == y for said, y in pairs if y == label] for label in {y for _, y in pairs}]
    balanced = sum(Fraction(sum(hits), len(hits)) for hits in classes) / len(classes)
    agreement = Fraction(sum(said == y for said, y in pairs), len(pairs))
    return balanced, agreement, -pairs.count((True, False)), -pairs.count((False, True))


def fire_rate(name, rows):
    fires = [not v.passed and not v.abstained for _, verdict, _ in rows for v in verdict.judges if v.judge == name]
    return Fraction(sum(fires), len(fires))


def every_candidate(suite, eligible):
    for size in range(1, len(eligible) + 1):
        for subset in combinations(eligible, size):
            for profile in ("preserve", "state-veto", "all-soft"):
                judges = {}
                for j in subset:
                    veto = profile == "state-veto" and "{state}" in j.user_template
                    judges[j.name] = (j.folding if profile == "preserve" else "veto" if veto else "soft", j.weight)
                yield judges, "min", suite.threshold
                for aggregation in ("mean", "weighted"):
                    yield from ((judges, aggregation, tau) for tau in sorted([*GRID, suite.threshold]))


def algorithm_1(suite, fit, gate):
    """Lines 3 to 7 of the paper's listing, by brute force."""
    wrong, correct = [row for row in fit if not row[2]], [row for row in fit if row[2]]
    eligible = [
        j for j in suite.judges if not (wrong and correct) or fire_rate(j.name, wrong) - fire_rate(j.name, correct) >= 0
    ]
    authored, proposal, best = as_tuple(suite), None, None
    floor = measure(authored, fit)
    for candidate in every_candidate(suite, eligible):
        key = (*measure(candidate, fit), -len(candidate[0]), -abs(exact(candidate[2]) - exact(suite.threshold)))
        if key[0] >= floor[0] and key[1] >= floor[1] and (best is None or key > best):
            proposal, best = candidate, key
    if proposal is None:
        return None, authored
    (_, *old), (_, *new) = measure(authored, gate), measure(proposal, gate)
    return proposal, proposal if new[0] > old[0] and new[1] >= old[1] and new[2] >= old[2] else authored


@settings(max_examples=80)
@given(onboardings(), st.integers(0, 5))
def test_calibration_matches_a_brute_force_restatement(onboarding, seed):
    suite, rows = onboarding
    result = calibrate(suite, rows, seed)
    assert (len(result.fit_tasks), len(result.gate_tasks), len({*result.fit_tasks, *result.gate_tasks})) == (6, 4, 10)
    fit, gate = ([row for row in rows if row[0] in part] for part in (result.fit_tasks, result.gate_tasks))

    proposal, frozen = algorithm_1(suite, fit, gate)
    assert (result.proposal and as_tuple(result.proposal), as_tuple(result.suite)) == (proposal, frozen)
    assert (result.decision == "accepted") == (result.suite != suite)
    assert result.authored_gate.agreement == float(measure(as_tuple(suite), gate)[1])
    assert (result.suite.brief_policy, result.suite.families) == (suite.brief_policy, suite.families)


SUITE = suite_of(judge("outcome", "veto"), judge("guard", "veto"), aggregation="min", threshold=0.99)


def onboarding(guard_fires):
    """The outcome judge is always right, and two tasks of ten are wrong."""
    return [recorded(n, n > 1, said("outcome", n > 1), said("guard", not guard_fires(f"task{n}"))) for n in range(10)]


def test_a_guard_that_fails_everything_is_dropped():
    result = calibrate(SUITE, onboarding(lambda task: True), seed=0)
    assert (result.decision, [j.name for j in result.suite.judges]) == ("accepted", ["outcome"])
    assert result.proposal_gate.agreement == 1 > result.authored_gate.agreement


def test_a_suite_that_agrees_with_every_label_is_kept():
    result = calibrate(SUITE, onboarding(lambda task: False), seed=0)
    assert (result.decision, result.suite) == ("no improvement possible", SUITE)


def test_a_proposal_that_does_worse_on_the_gate_is_rejected():
    rows = onboarding(lambda task: False)
    number = int(calibrate(SUITE, rows, seed=0).gate_tasks[0].removeprefix("task"))
    rows[number] = recorded(number, False, said("outcome", 1), said("guard", 0))
    result = calibrate(SUITE, rows, seed=0)
    assert (result.decision, result.suite, result.proposal_gate.false_positives) == ("rejected", SUITE, 1)


def test_the_split_depends_on_the_seed_and_not_on_the_order():
    rows = onboarding(lambda task: False)
    assert calibrate(SUITE, rows, 0) == calibrate(SUITE, rows[::-1], 0)
    assert calibrate(SUITE, rows, 0).fit_tasks != calibrate(SUITE, rows, 1).fit_tasks


def test_one_label_leaves_nothing_to_gate_on():
    assert calibrate(SUITE, onboarding(lambda task: True)[-1:], 0).suite == SUITE


def arranged(fit, gate):
    """Rows of a label and each judge's score, placed on the fit and the gate tasks of seed 0."""
    split = calibrate(SUITE, onboarding(lambda task: False), seed=0)
    rows = zip([*split.fit_tasks, *split.gate_tasks], [*fit, *gate], strict=True)
    names = ("outcome", "guard")
    return [
        recorded(task.removeprefix("task"), correct, *map(said, names, scores)) for task, (correct, *scores) in rows
    ]


LENIENT = suite_of(judge("outcome"), threshold=0.5)


@pytest.mark.parametrize(
    ("suite", "fit", "gate"),
    [
        (SUITE, [(True, 1, 0)] * 3 + [(False, 0, 0)] * 3, [(True, 1, 0)] * 3 + [(False, 1, 0)]),
        (LENIENT, [(True, 1)] * 3 + [(False, 0.6)] * 3, [(False, 0.6)] * 3 + [(True, 0.6)]),
    ],
    ids=["a false pass", "a false fail"],
)
def test_better_agreement_does_not_pay_for_one_more_error_of_either_kind(suite, fit, gate):
    result = calibrate(suite, arranged(fit, gate), seed=0)
    assert (result.decision, result.authored_gate.agreement, result.proposal_gate.agreement) == ("rejected", 0.25, 0.75)


def test_balanced_accuracy_is_not_bought_with_agreement():
    fit = [(True, 1)] * 3 + [(True, 0.6)] * 2 + [(False, 0.6)]
    assert calibrate(LENIENT, arranged(fit, fit[:4]), seed=0).proposal.threshold == 0.5


def test_nothing_is_proposed_where_the_eligible_judges_lose_balanced_accuracy():
    fit = [(True, 1, 1), (True, 1, 0), (True, 0, 0), (True, 0, 0), (False, 0, 1), (False, 1, 0)]
    result = calibrate(SUITE, arranged(fit, fit[:4]), seed=0)
    assert (result.eligible_judges, result.proposal, result.suite) == (("outcome",), None, SUITE)
