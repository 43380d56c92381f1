"""The smallest difference from the baseline that an experiment can be expected to detect."""

import math
from collections.abc import Iterator, Mapping, Sequence

from selfsuite_dagster.analysis.comparisons import groups_of
from selfsuite_dagster.analysis.statistics import ALPHA
from selfsuite_dagster.records.analysis import Comparison, Design, Statistics
from selfsuite_dagster.records.costs import Detectable

POWER = 0.8
ASSUMED_SHARE_CHANGED = 0.2
"""Of tasks, those on which two retry arms end differently."""
ASSUMED_CAMPAIGN_SD = 0.1
_FEWEST_CHANGES_TO_GO_BY = 5
_FEWEST_CAMPAIGNS_TO_GO_BY = 3


def smallest_effect(sd: float, units: int, alpha: float) -> float:
    """The mean difference that a two-sided paired t test finds with `POWER`."""
    from scipy.special import nctdtrinc, stdtrit

    critical = stdtrit(units - 1, 1 - alpha / 2)
    return float(nctdtrinc(units - 1, 1 - POWER, critical)) * sd / math.sqrt(units)


def detectable(design: Design, tasks: Mapping[str, Sequence[int]], past: Statistics | None) -> Iterator[Detectable]:
    """`tasks` counts each world's tasks in each repeat. A lone effect must meet the strictest of Holm's levels."""
    for group, worlds in groups_of(design).items():
        common = {
            pair: shared
            for pair in design.compared
            if (shared := [world for world in worlds if all(world in design.arms[arm].worlds for arm in pair)])
        }
        for (arm, baseline), shared in common.items():
            family = sum((other == design.baseline) == (baseline == design.baseline) for _, other in common)
            counts = [sum(repeat) for repeat in zip(*(tasks[world] for world in shared), strict=True)]
            counts = counts[:1] if design.replays(shared) else counts
            sd, basis = _spread(design, arm, _past_comparison(past, group, arm, baseline), counts)
            units = len(counts)
            if units == 1 and design.arms[arm].independent and design.arms[baseline].independent:
                sd, units = sd * math.sqrt(counts[0]), counts[0]
            yield Detectable(
                group=group,
                arm=arm,
                baseline=baseline,
                tasks=sum(counts),
                effect=smallest_effect(sd, units, ALPHA / family) if units > 1 else None,
                basis=basis if units > 1 else "one repeat gives no test",
            )


def _past_comparison(past: Statistics | None, group: str, arm: str, baseline: str) -> tuple[Comparison, int] | None:
    """With the number of tasks behind it."""
    if past is None:
        return None
    for row in past.comparisons:
        if (row.group, row.arm, row.baseline) == (group, arm, baseline):
            return row, min(mean.tasks for mean in past.means if mean.group == group and mean.arm in (arm, baseline))
    return None


def _spread(design: Design, arm: str, past: tuple[Comparison, int] | None, counts: Sequence[int]) -> tuple[float, str]:
    """The SD of one repeat's difference, and where that figure comes from."""
    row, past_tasks = past or (None, 0)
    if design.arms[arm].metric == "reward":
        if row and row.sd and row.n >= _FEWEST_CAMPAIGNS_TO_GO_BY:
            return row.sd, f"measured: an SD of {row.sd:.3f} between campaigns"
        return ASSUMED_CAMPAIGN_SD, f"assumed: an SD of {ASSUMED_CAMPAIGN_SD} between campaigns"
    changes = (row.gained or 0) + (row.lost or 0) if row else 0
    measured = changes >= _FEWEST_CHANGES_TO_GO_BY
    share = changes / past_tasks if measured else ASSUMED_SHARE_CHANGED
    sd = math.sqrt(share * len(counts) / sum(counts))
    return sd, f"{'measured' if measured else 'assumed'}: {share:.0%} of tasks end differently"
