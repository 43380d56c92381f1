"""How well a judge predicts rewards (JET, appendix C), and the isotonic map that calibrates one (appendix E)."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from selfsuite_dagster.records.judge import Errors, Fidelity, Part, TargetPart


def fidelity(
    judge: str, part: Part | TargetPart, scores: Sequence[float], rewards: Sequence[float], crashes: int = 0
) -> Fidelity:
    def where(among: Callable[[float], bool]) -> Errors:
        errors = [score - reward for score, reward in zip(scores, rewards, strict=True) if among(reward)]
        mae, bias = (fmean(map(abs, errors)), fmean(errors)) if errors else (None, None)
        return Errors(trajectories=len(errors), mae=mae, bias=bias)

    return Fidelity(
        judge=judge,
        part=part,
        trajectories=len(rewards),
        crashes=crashes,
        mae=mean_absolute_error(scores, rewards),
        spearman=_spearman(scores, rewards),
        zero=where(lambda reward: reward == 0),
        partial=where(lambda reward: 0 < reward < 1),
        exact=where(lambda reward: reward == 1),
    )


def mean_absolute_error(scores: Sequence[float], rewards: Sequence[float]) -> float:
    return fmean(abs(score - reward) for score, reward in zip(scores, rewards, strict=True))


def _spearman(scores: Sequence[float], rewards: Sequence[float]) -> float | None:
    from scipy.stats import spearmanr

    if len(set(scores)) < 2 or len(set(rewards)) < 2:
        return None
    return float(spearmanr(scores, rewards).statistic)


def isotonic(scores: Sequence[float], rewards: Sequence[float]) -> tuple[tuple[float, float], ...]:
    """The rising map from scores to rewards with the least squared error, at each distinct score."""
    from scipy.optimize import isotonic_regression

    tied = defaultdict(list)
    for score, reward in sorted(zip(scores, rewards, strict=True)):
        tied[score].append(reward)
    fit = isotonic_regression([fmean(each) for each in tied.values()], weights=[len(each) for each in tied.values()])
    return tuple(zip(tied, fit.x.tolist(), strict=True))
