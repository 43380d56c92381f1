"""What the UI shows of JET's assets."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from selfsuite_dagster.analysis.table import flat
from selfsuite_dagster.assets.step import Markdown, Metadata, fenced
from selfsuite_dagster.experiment.sheets import sheet_text
from selfsuite_dagster.records.candidate import Campaign, Candidate
from selfsuite_dagster.records.judge import EvolvedJudge, Fidelity
from selfsuite_dagster.records.scores import Scores, TaskScore


def show_judge(evolved: EvolvedJudge) -> Metadata:
    rounds = zip(evolved.candidates, evolved.validation_mae, strict=True)
    return {
        "selected round": evolved.selected,
        **{f"holdout MAE, {each.judge}": each.mae for each in evolved.fidelity if each.part == "holdout"},
        "fidelity": fidelity_rows(evolved.fidelity),
        "rounds": [{**_row(candidate), "validation MAE": error} for candidate, error in rounds],
        "judge": Markdown(fenced(evolved.judge.code)),
    }


def fidelity_rows(fidelity: Sequence[Fidelity]) -> list[dict[str, Any]]:
    return [flat(each.model_dump()) for each in fidelity]


def fidelity_csv(fidelity: Sequence[Fidelity]) -> str:
    return sheet_text(fidelity_rows(fidelity))


def show_campaign(campaign: Campaign) -> Metadata:
    return {
        "selected round": campaign.selected.round,
        "score at the start": campaign.candidates[0].score,
        "score of the selected": campaign.selected.score,
        "episodes on which the judge crashed": sum(each.judge_crashed for run in campaign.outcomes for each in run),
        "rounds": [_row(candidate) for candidate in campaign.candidates],
        "program": Markdown(fenced(campaign.selected.code)),
    }


def show_scores(scores: Scores) -> Metadata:
    return {
        "reward": _mean_reward(scores.tasks),
        "held-out reward": _mean_reward(scores.held_out),
        "held-out reward at the start": _mean_reward(scores.held_out_at_start),
        "fidelity": fidelity_rows(scores.fidelity),
        "rounds": [{**each.model_dump(exclude={"cross_scores"}), **each.cross_scores} for each in scores.candidates],
    }


def _row(candidate: Candidate) -> dict[str, Any]:
    return candidate.model_dump(include={"round", "proposer", "score", "promoted", "rejection", "summary"})


def _mean_reward(tasks: Sequence[TaskScore]) -> float | None:
    return fmean(task.submitted.reward or 0 for task in tasks) if tasks else None
