"""A search arm's campaigns against ground truth (JET, section 4.3): measured within a campaign, then averaged."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from statistics import fmean

from selfsuite_dagster.analysis.statistics import ROUNDING, estimate, mean_of
from selfsuite_dagster.records.diagnostics import ArmInWorld, Search, Selection, TargetFidelity
from selfsuite_dagster.records.judge import Errors
from selfsuite_dagster.records.scores import CandidateScore, Scores, TaskScore

Candidates = Sequence[CandidateScore]
Chooser = Callable[[Candidates], CandidateScore]
OWN_JUDGE = "as run"


def search(where: ArmInWorld, campaigns: Sequence[Scores]) -> Search:
    rounds = _rounds(campaigns)
    incumbent = [_curve(campaign.candidates, _incumbent, rounds) for campaign in campaigns]
    best = [_curve(campaign.candidates, _truly_best, rounds) for campaign in campaigns]
    chosen = [_incumbent(campaign.candidates) for campaign in campaigns]
    held_out = [campaign for campaign in campaigns if campaign.held_out]
    gains = [_mean_reward(campaign.held_out) - _mean_reward(campaign.held_out_at_start) for campaign in held_out]
    return Search(
        **where.model_dump(),
        initial=fmean(curve[0] for curve in incumbent),
        selected=estimate([curve[-1] for curve in incumbent], of="campaigns"),
        gain=fmean(curve[-1] - curve[0] for curve in incumbent),
        oracle_best=fmean(curve[-1] for curve in best),
        regret=fmean(top[-1] - kept[-1] for top, kept in zip(best, incumbent, strict=True)),
        judge_score=mean_of(candidate.judge_score for candidate in chosen),
        exact_success=mean_of(candidate.exact_success for candidate in chosen),
        held_out=estimate([_mean_reward(each.held_out) for each in held_out], of="campaigns") if held_out else None,
        held_out_success=mean_of(task.submitted.success for campaign in held_out for task in campaign.held_out),
        held_out_gain=estimate(gains) if gains else None,
        incumbent_curve=tuple(map(fmean, zip(*incumbent, strict=True))),
        best_curve=tuple(map(fmean, zip(*best, strict=True))),
    )


def selections(where: ArmInWorld, campaigns: Sequence[Scores]) -> Iterator[Selection]:
    """Prefix regret of the choices made, and of those that each other judge would make among the same programs."""
    everyone = [candidate for campaign in campaigns for candidate in campaign.candidates]
    yield _selection(where, OWN_JUDGE, campaigns, _incumbent)
    for judge in sorted({judge for candidate in everyone for judge in candidate.cross_scores}):
        yield _selection(where, judge, campaigns, _favourite_of(judge))


def predictions(where: ArmInWorld, campaigns: Sequence[Scores]) -> Iterator[TargetFidelity]:
    """Each judge's error on single episodes (tables 2B and 5)."""
    for rows in zip(*(campaign.fidelity for campaign in campaigns), strict=True):
        yield TargetFidelity(
            **where.model_dump(),
            judge=rows[0].judge,
            part=rows[0].part,
            trajectories=sum(row.trajectories for row in rows),
            crashes=sum(row.crashes for row in rows),
            mae=fmean(row.mae for row in rows),
            spearman=mean_of(row.spearman for row in rows),
            zero=_averaged([row.zero for row in rows]),
            partial=_averaged([row.partial for row in rows]),
            exact=_averaged([row.exact for row in rows]),
        )


def _averaged(errors: Sequence[Errors]) -> Errors:
    return Errors(
        trajectories=sum(each.trajectories for each in errors),
        mae=mean_of(each.mae for each in errors),
        bias=mean_of(each.bias for each in errors),
    )


def _selection(where: ArmInWorld, judge: str, campaigns: Sequence[Scores], choose: Chooser) -> Selection:
    rounds = _rounds(campaigns)
    picked = [_curve(campaign.candidates, choose, rounds) for campaign in campaigns]
    regrets = [
        [top - kept for top, kept in zip(_curve(campaign.candidates, _truly_best, rounds), curve, strict=True)]
        for campaign, curve in zip(campaigns, picked, strict=True)
    ]
    return Selection(
        **where.model_dump(),
        judge=judge,
        score_error=mean_of(mean_of(_error(each, judge) for each in campaign.candidates) for campaign in campaigns),
        selected=fmean(curve[-1] for curve in picked),
        regret=fmean(curve[-1] for curve in regrets),
        rounds_with_regret=fmean(sum(regret > ROUNDING for regret in curve) for curve in regrets),
        largest_regret=fmean(map(max, regrets)),
    )


def _rounds(campaigns: Sequence[Scores]) -> int:
    return max(candidate.round for campaign in campaigns for candidate in campaign.candidates)


def _curve(candidates: Candidates, choose: Chooser, rounds: int) -> list[float]:
    """The true reward of what is chosen, at each round, among the candidates made so far."""
    by_round = {number: list(made) for number, made in groupby(candidates, lambda each: each.round)}
    chosen, rewards = candidates[0], []
    for number in range(rounds + 1):
        chosen = choose([chosen, *by_round.get(number, ())])
        rewards.append(_reward(chosen))
    return rewards


def _incumbent(candidates: Candidates) -> CandidateScore:
    return next((candidate for candidate in reversed(candidates) if candidate.promoted), candidates[0])


def _truly_best(candidates: Candidates) -> CandidateScore:
    return max(candidates, key=_reward)


def _favourite_of(judge: str) -> Chooser:
    """Ties go to the earlier candidate."""
    return lambda candidates: max(candidates, key=lambda each: each.cross_scores.get(judge, float("-inf")))


def _error(candidate: CandidateScore, judge: str) -> float | None:
    score = candidate.judge_score if judge == OWN_JUDGE else candidate.cross_scores.get(judge)
    return None if score is None or candidate.reward is None else abs(score - candidate.reward)


def _reward(candidate: CandidateScore) -> float:
    """A program that did not run earns nothing."""
    return candidate.reward or 0.0


def _mean_reward(tasks: Sequence[TaskScore]) -> float:
    return fmean(task.submitted.reward or 0.0 for task in tasks)
