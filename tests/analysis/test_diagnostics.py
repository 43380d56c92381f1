"""Each expected value is worked out from the fixed attempts in the comment beside it."""

import pytest

from selfsuite_dagster.analysis.judging import calibration_outcome, judging
from selfsuite_dagster.analysis.searches import predictions, search, selections
from selfsuite_dagster.evolution.fidelity import fidelity
from selfsuite_dagster.records.diagnostics import ArmInWorld
from selfsuite_dagster.records.scores import AttemptScore, CandidateScore, Scores, TaskScore
from selfsuite_dagster.records.suite import Calibration, Confusion
from tests.support.method import SUITE

WHERE = ArmInWorld(arm="a", regime="label-free", world="w")


def task(*attempts, kept=0):
    scores = [
        AttemptScore(
            reward=right,
            success=right,
            ending="agent_stop",
            verdict=verdict,
            judge_score=score,
            judge_verdicts=2 if verdict else 0,
            abstentions=2 if verdict == "unknown" else 0,
        )
        for right, verdict, score in attempts
    ]
    return TaskScore(task="t", attempts=scores, kept=kept)


TASKS = [
    task((1, "pass", 1.0)),
    task((0, "pass", 0.9)),
    task((0, "fail", 0.2), (1, "pass", 0.9), kept=1),
    task((0, "fail", 0.1), (1, "fail", 0.5), kept=1),
    task((1, "fail", 0.4), (0, "pass", 0.8), kept=1),
    task((0, "fail", 0.3), (1, "fail", 0.4)),
    task((0, "fail", 0.0), (0, "fail", 0.1)),
    task((1, "unknown", 0.5)),
    task((1, "fail", 0.6), (1, "pass", 1.0), kept=1),
    task((1, "fail", 0.7), (0, "fail", 0.0)),
]


def test_judges_retries_and_selection():
    assert judging(WHERE, TASKS, [SUITE, SUITE]).model_dump() == pytest.approx(
        dict(WHERE)
        | {
            "suite": "2, weighted, 0.85",
            "tasks": 10,
            "attempts": 17,
            "retried": 0.7,
            "judged_pass": 0.5,  # Tasks 1, 2, 3, 5 and 9.
            "verdicts": 34,
            "abstentions": 2,
            "unknown": 1,
            "false_positive_rate": 2 / 8,  # Of eight wrong attempts, those of tasks 2 and 5.
            "false_negative_rate": 5 / 8,  # Of eight right attempts with a verdict, those of 4, 5, 6, 9 and 10.
            "discrimination": 5.5 / 8 - 2.4 / 8,
            "first": 0.5,  # 1, 5, 8, 9, 10.
            "deployed": 0.6,  # 1, 3, 4, 8, 9, 10.
            "best": 0.8,  # All but 2 and 7.
            "retry_gain": 0.1,
            "gained": 2,  # 3, 4.
            "lost": 1,  # 5.
            "differing": 5,  # 3, 4, 5, 6, 10.
            "selector_accuracy": 3 / 5,  # 3, 4, 10.
            "headroom_won": 1 / 3,
        }
    )


def test_without_ground_truth_only_verdicts_are_reported():
    found = judging(WHERE, [task((None, "pass", 1)), task((None, "fail", 0), (None, "fail", 0))])
    assert (found.judged_pass, found.retried) == (0.5, 0.5)
    unknown = found.model_dump(include={"deployed", "best", "gained", "false_positive_rate", "discrimination"})
    assert set(unknown.values()) == {None}


def test_an_arm_that_judges_nothing_has_no_error_rates():
    found = judging(WHERE, [task((1, None, None)), task((0, None, None))])
    assert (found.deployed, found.judged_pass, found.false_negative_rate, found.headroom_won) == (0.5, None, None, None)


def test_a_calibration_reports_the_gate_and_not_the_fit():
    def agreeing(right, wrong):
        return Confusion(true_positives=right, true_negatives=0, false_positives=0, false_negatives=wrong)

    gates = {"authored_gate": agreeing(4, 0), "proposal_gate": agreeing(3, 1)}
    fits = {"authored_fit": agreeing(3, 3), "proposal_fit": agreeing(6, 0)}
    names = dict.fromkeys(["eligible_judges", "fit_tasks", "gate_tasks"], ())
    found = calibration_outcome(
        "c", "w", Calibration(suite=SUITE, decision="rejected", proposal=SUITE, **gates, **fits, **names)
    )
    assert (found.authored_agreement, found.proposal_agreement, found.decision) == (1, 0.75, "rejected")


def campaign(candidates, held_out, at_start):
    """A candidate is its judge score, reward, whether it was promoted, and another judge's score."""
    scores = [
        CandidateScore(
            round=number,
            judge_score=score,
            reward=reward,
            exact_success=reward and reward / 2,
            promoted=promoted,
            cross_scores={} if other is None else {"other": other},
        )
        for number, (score, reward, promoted, other) in enumerate(candidates)
    ]

    def tasks(rewards):
        attempts = [AttemptScore(reward=reward, success=reward == 1, ending="agent_stop") for reward in rewards]
        return [TaskScore(task="t", attempts=[attempt]) for attempt in attempts]

    return Scores(tasks=(), candidates=scores, held_out=tasks(held_out), held_out_at_start=tasks(at_start))


CAMPAIGNS = [
    campaign(
        [(0.2, 0.2, True, 0.2), (0.1, 0.6, False, 0.6), (None, None, False, None), (0.7, 0.5, True, 0.6)],
        [1, 0.2],
        [0.2, 0.2],
    ),
    campaign(
        [(0.4, 0.4, True, 0.5), (0.5, 0.3, True, 0.3), (0.9, 0.8, True, 0.4), (0.6, 0.7, False, 0.9)],
        [1, 1],
        [0.3, 0.5],
    ),
]


def test_a_search_is_measured_within_each_campaign():
    found = search(WHERE, CAMPAIGNS)
    assert found.incumbent_curve == pytest.approx([0.3, 0.25, 0.5, 0.65])  # Of .2 .2 .2 .5 and .4 .3 .8 .8.
    assert found.best_curve == pytest.approx([0.3, 0.5, 0.7, 0.7])  # Of .2 .6 .6 .6 and .4 .4 .8 .8.
    measures = (found.initial, found.selected.mean, found.gain, found.oracle_best, found.regret, found.judge_score)
    assert measures == pytest.approx((0.3, 0.65, 0.35, 0.7, 0.05, 0.8))
    assert (found.exact_success, found.held_out.mean, found.held_out_success) == pytest.approx((0.325, 0.8, 0.75))
    gain = found.held_out_gain  # Gains of 0.4 and 0.6: a standard error of 0.1, and t is 12.706 at one degree.
    assert (gain.mean, gain.ci_low, gain.ci_high) == pytest.approx((0.5, -0.7706, 1.7706), abs=1e-4)


def test_prefix_regret_of_each_judge():
    found = {
        row.judge: (row.selected, row.regret, row.rounds_with_regret, row.largest_regret, row.score_error)
        for row in selections(WHERE, CAMPAIGNS)
    }
    assert found == {
        "as run": pytest.approx((0.65, 0.05, 2, 0.25, (0.7 / 3 + 0.4 / 4) / 2)),  # Regrets 0 .4 .4 .1 and 0 .1 0 0.
        "other": pytest.approx((0.65, 0.05, 1, 0.2, (0.1 / 3 + 0.7 / 4) / 2)),  # None (a tie goes first), 0 0 .4 .1.
    }


def test_errors_on_single_episodes_are_averaged_over_campaigns():
    measured = [([0.5, 0.5], [0, 1]), ([0.25, 0.75], [0, 0.5])]
    campaigns = [Scores(tasks=(), fidelity=[fidelity("rubric", "all programs", *each)]) for each in measured]
    (row,) = predictions(WHERE, campaigns)
    assert (row.trajectories, row.mae, row.spearman) == (4, 0.375, pytest.approx(1))
    kinds = [(each.trajectories, each.mae, each.bias) for each in (row.zero, row.partial, row.exact)]
    assert kinds == [(2, 0.375, 0.375), (1, 0.25, 0.25), (1, 0.5, -0.5)]
