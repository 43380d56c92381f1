"""The tables of both papers. Each file's name says which table it is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from selfsuite_dagster.analysis.table import (
    NOTE,
    UNKNOWN,
    Table,
    count,
    interval,
    number,
    p_value,
    points,
    spread,
    table,
)
from selfsuite_dagster.records.analysis import OVERALL, ArmMean, Comparison, Design
from selfsuite_dagster.records.diagnostics import (
    ArmInWorld,
    CalibrationOutcome,
    Diagnostics,
    JudgeFidelity,
    Judging,
    Search,
    Selection,
    SelectorRow,
    Summary,
    TargetFidelity,
)
from selfsuite_dagster.records.judge import Errors, Fidelity

Grouped = TypeVar("Grouped", ArmMean, Comparison)


def summary_tables(summary: Summary) -> list[Table]:
    design = summary.design
    tables = [
        paired_table(without_twins(summary.comparisons, design)),
        means_table("table3_means", "Means by group", without_twins(summary.means, design), design),
        means_table("table5_worlds", "Means by world", summary.world_means, design),
        *diagnostic_tables(summary.diagnostics),
    ]
    return [replace(each, notices=summary.notices) for each in tables if each.shown]


def diagnostic_tables(found: Diagnostics) -> list[Table]:
    judged = [row for row in found.judging if row.judged_pass is not None]
    retried = [row for row in found.judging if row.retried and row.deployed is not None]
    tables = [
        table(
            "table2_calibration", "Calibration: agreement with the gate labels (%)", found.calibrations, _calibration
        ),
        table("table4_judges", "Suite verdicts beside ground truth (%)", judged, _judges),
        table("table4_retries", "Retries and selection (%)", retried, _retries),
        table("jet_searches", "Program search: true reward, averaged over campaigns", found.searches, _search),
        table("jet_selection", "Each judge's choice among the same programs", found.selections, _selection),
        table("jet_predictions", "Each judge's error on the same episodes", found.predictions, _target_fidelity),
    ]
    return [each for each in tables if each.shown]


def without_twins(rows: Sequence[Grouped], design: Design) -> Sequence[Grouped]:
    """An only group is the same as `overall`, so it is shown once."""
    return rows if len(set(design.groups.values())) > 1 else [row for row in rows if row.group == OVERALL]


def paired_table(comparisons: Sequence[Comparison]) -> Table:
    pairs = list(dict.fromkeys((row.arm, row.baseline) for row in comparisons))
    by_pair = sorted(comparisons, key=lambda row: pairs.index((row.arm, row.baseline)))
    return table("table1_differences", f"Differences: mean ± SD of {_units(by_pair, 'points')}", by_pair, _comparison)


def means_table(name: str, title: str, means: Sequence[ArmMean], design: Design) -> Table:
    """One row an arm, and one column a group."""
    rows: dict[str, dict[str, str]] = {}
    for mean in means:
        about = design.arms[mean.arm]
        start = {"Arm": mean.arm, "Regime": mean.regime or "", "Model": about.model, "Signal": about.signal}
        cell = spread(mean, mean.metric) + (f" (only {', '.join(mean.only_in)})" if mean.only_in else "")
        heading = f"In {mean.group}" if mean.group in (*start, NOTE) else mean.group
        rows.setdefault(mean.arm, start)[heading] = cell
    return Table(name, f"{title}: mean ± SD over repeats of {_units(means, '%')}", list(rows.values()), means)


def fidelity_table(rows: Sequence[JudgeFidelity]) -> Table:
    return table(
        "jet_fidelity", "Judges' predictions against true rewards on source trajectories", rows, _source_fidelity
    )


def regimes_of(row: Comparison) -> str:
    """The baseline's regime is named too, unless it uses no labels."""
    if row.baseline_regime in (row.regime, "label-free"):
        return row.regime or ""
    return f"{row.regime} against {row.baseline_regime}"


def _units(rows: Sequence[ArmMean | Comparison], unit: str) -> str:
    names = {"success": f"success ({unit})", "reward": "reward"}
    return " or ".join(dict.fromkeys(names[row.metric] for row in rows))


def _comparison(row: Comparison) -> dict[str, str]:
    return {
        "Comparison": f"{row.arm} − {row.baseline}",
        "Regime": regimes_of(row),
        "Group": row.group,
        "Δ": spread(row, row.metric, "+"),
        "95% CI": interval(row, row.metric),
        "p": p_value(row.p),
        "Holm p": p_value(row.p_holm),
        "Gained": count(row.gained),
        "Lost": count(row.lost),
        "Verdict": row.verdict,
        NOTE: row.note,
    }


def where(row: ArmInWorld) -> dict[str, str]:
    return {"Arm": row.arm, "Regime": row.regime or "", "World": row.world}


def _calibration(row: CalibrationOutcome) -> dict[str, str]:
    return {
        "Suite": row.asset,
        "Regime": row.regime,
        "World": row.world,
        "Authored": points(row.authored_agreement),
        "Proposal": points(row.proposal_agreement),
        "Decision": row.decision,
        "Frozen judges, agg., τ": row.frozen,
    }


def _judges(row: Judging) -> dict[str, str]:
    return where(row) | {
        "Judges, agg., τ": row.suite,
        "Judged pass": points(row.judged_pass),
        "True success": points(row.deployed),
        "Retried": points(row.retried),
        "FP": points(row.false_positive_rate),
        "FN": points(row.false_negative_rate),
        "Discrimination": number(row.discrimination, 2, "+"),
        "Abstentions": f"{row.abstentions} of {row.verdicts}",
        "Unknown": count(row.unknown),
    }


def _retries(row: Judging) -> dict[str, str]:
    return where(row) | {
        "Retried": points(row.retried),
        "First": points(row.first),
        "Deployed": points(row.deployed),
        "Best": points(row.best),
        "Retry gain": points(row.retry_gain, "+"),
        "Gained": count(row.gained),
        "Lost": count(row.lost),
        **selector_cells(row),
    }


def selector_cells(row: Judging | SelectorRow) -> dict[str, str]:
    return {
        "Attempts differ": count(row.differing),
        "Chose right": points(row.selector_accuracy),
        "Headroom won": points(row.headroom_won),
    }


def _search(row: Search) -> dict[str, str]:
    return where(row) | {
        "Initial": number(row.initial),
        "Selected": spread(row.selected, "reward"),
        "Δ": number(row.gain, sign="+"),
        "Oracle-best": number(row.oracle_best),
        "Regret": number(row.regret),
        "Judge score": number(row.judge_score),
        "Exact (%)": points(row.exact_success),
        "Held-out": spread(row.held_out, "reward"),
        "Held-out exact (%)": points(row.held_out_success),
        "Held-out Δ": spread(row.held_out_gain, "reward", "+"),
        "95% CI": interval(row.held_out_gain, "reward"),
        NOTE: row.held_out_gain.note if row.held_out_gain else "",
    }


def _selection(row: Selection) -> dict[str, str]:
    return where(row) | {
        "Judge": row.judge,
        "Error of mean score": number(row.score_error),
        "Selected": number(row.selected),
        "Regret": number(row.regret),
        "Rounds with regret": number(row.rounds_with_regret, 1),
        "Largest regret": number(row.largest_regret),
    }


def _source_fidelity(row: JudgeFidelity) -> dict[str, str]:
    return {"Asset": row.asset, "Regime": row.regime, "World": row.world, **_fidelity(row)}


def _target_fidelity(row: TargetFidelity) -> dict[str, str]:
    return where(row) | _fidelity(row)


def _fidelity(row: Fidelity) -> dict[str, str]:
    by_reward = {"Zero": row.zero, "Partial": row.partial, "Exact": row.exact}
    return {
        "Judge": row.judge,
        "Trajectories": f"{row.part} ({row.trajectories})",
        "MAE": number(row.mae),
        "Spearman": number(row.spearman),
        **{f"{reward}: MAE, bias": _errors(each) for reward, each in by_reward.items()},
        "Crashes": count(row.crashes),
    }


def _errors(row: Errors) -> str:
    return f"{number(row.mae)}, {number(row.bias, sign='+')} ({row.trajectories})" if row.trajectories else UNKNOWN
