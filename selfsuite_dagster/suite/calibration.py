"""Algorithm 1: a few labels may re-fold the authored judges, on their recorded verdicts. No model is called."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import get_args

from selfsuite_dagster.records.base import seeded
from selfsuite_dagster.records.suite import Aggregation, Calibration, Confusion, Judge, Suite
from selfsuite_dagster.records.verdict import Verdict
from selfsuite_dagster.suite.folding import DIGITS, fold

Labelled = Sequence[tuple[str, Verdict, bool]]
"""Attempts, each as its task, its recorded verdict, and whether it was correct."""

FIT_SHARE = 0.6
THRESHOLDS = (*(percent / 100 for percent in range(50, 100, 5)), 0.99)


def calibrate(suite: Suite, labelled: Labelled, seed: int) -> Calibration:
    fit_tasks, gate_tasks = _split(labelled, seed)
    fit = [attempt for attempt in labelled if attempt[0] in fit_tasks]
    gate = [attempt for attempt in labelled if attempt[0] in gate_tasks]

    eligible = [judge for judge in suite.judges if _discriminates(judge, fit)]
    proposal = _best_on_fit(_candidates(suite, eligible), suite, fit)

    before, after = _confusion(suite, gate), proposal and _confusion(proposal, gate)
    accepted = proposal if after and _clears_gate(before, after) else None
    nothing_to_gain = not after or proposal == suite or before.agreement == after.agreement == 1
    return Calibration(
        suite=accepted or suite,
        decision="accepted" if accepted else "no improvement possible" if nothing_to_gain else "rejected",
        proposal=proposal,
        eligible_judges=tuple(judge.name for judge in eligible),
        fit_tasks=fit_tasks,
        gate_tasks=gate_tasks,
        authored_fit=_confusion(suite, fit),
        authored_gate=before,
        proposal_fit=proposal and _confusion(proposal, fit),
        proposal_gate=after,
    )


def _split(labelled: Labelled, seed: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Six tasks of ten to fit, and four to gate."""
    tasks = sorted({task for task, _, _ in labelled})
    seeded("calibration", seed).shuffle(tasks)
    cut = round(FIT_SHARE * len(tasks))
    return tuple(tasks[:cut]), tuple(tasks[cut:])


def _discriminates(judge: Judge, fit: Labelled) -> bool:
    """Pr[fire | wrong] − Pr[fire | correct] ≥ 0, which every judge meets where one class is absent."""
    fired: dict[bool, list[bool]] = {True: [], False: []}
    for _, verdict, correct in fit:
        fired[correct].append(any(v.judge == judge.name and not v.passed and not v.abstained for v in verdict.judges))
    return sum(fired[False]) * len(fired[True]) >= sum(fired[True]) * len(fired[False])


def _candidates(suite: Suite, eligible: Sequence[Judge]) -> Iterator[Suite]:
    """Eligible subset × folding profile × aggregation × threshold."""
    subsets = (subset for size in range(1, len(eligible) + 1) for subset in combinations(eligible, size))
    profiles = (judges for subset in subsets for judges in _folding_profiles(subset))
    for judges, aggregation in product(profiles, get_args(Aggregation)):
        for threshold in [suite.threshold] if aggregation == "min" else sorted({*THRESHOLDS, suite.threshold}):
            yield suite.model_copy(update={"judges": judges, "aggregation": aggregation, "threshold": threshold})


def _folding_profiles(judges: tuple[Judge, ...]) -> list[tuple[Judge, ...]]:
    """Preserve, state-veto and all-soft."""

    def folded(judge: Judge, veto: bool) -> Judge:
        return judge.model_copy(update={"folding": "veto" if veto else "soft"})

    state_veto = tuple(folded(judge, veto="{state}" in judge.user_template) for judge in judges)
    return [judges, state_veto, tuple(folded(judge, veto=False) for judge in judges)]


def _best_on_fit(candidates: Iterator[Suite], authored: Suite, fit: Labelled) -> Suite | None:
    """Of the candidates that fall below the authored suite in nothing, the best. Ties go to the first."""

    def merit(suite: Suite) -> tuple[Fraction, float, int, int, int, float]:
        counts = _confusion(suite, fit)
        distance = round(abs(suite.threshold - authored.threshold), DIGITS)
        errors = -counts.false_positives, -counts.false_negatives
        return _balanced_accuracy(counts), counts.agreement, *errors, -len(suite.judges), -distance

    least_accuracy, least_agreement, *_ = merit(authored)
    rated = ((merit(candidate), candidate) for candidate in candidates)
    kept = [(merits, suite) for merits, suite in rated if merits[0] >= least_accuracy and merits[1] >= least_agreement]
    return max(kept, key=lambda pair: pair[0])[1] if kept else None


def _clears_gate(before: Confusion, after: Confusion) -> bool:
    return (
        after.agreement > before.agreement
        and after.false_positives <= before.false_positives
        and after.false_negatives <= before.false_negatives
    )


def _confusion(suite: Suite, labelled: Labelled) -> Confusion:
    """The brief's gate is held fixed, and an unknown verdict is not a pass."""
    counts = Counter((fold(suite, v.judges, v.missing_actions)[0] == "pass", correct) for _, v, correct in labelled)
    return Confusion(
        true_positives=counts[True, True],
        false_positives=counts[True, False],
        true_negatives=counts[False, False],
        false_negatives=counts[False, True],
    )


def _balanced_accuracy(counts: Confusion) -> Fraction:
    """The mean recall of the classes that occur. It is exact, so that ties are ties."""
    classes = [(counts.true_positives, counts.false_negatives), (counts.true_negatives, counts.false_positives)]
    recalls = [Fraction(right, right + wrong) for right, wrong in classes if right + wrong]
    return sum(recalls, Fraction()) / max(1, len(recalls))
