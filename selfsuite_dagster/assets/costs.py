"""The costs table. Prices are in this fingerprint alone, so a new price needs no call."""

from collections.abc import Mapping
from typing import Any

from selfsuite_dagster.analysis.costs import ArmCalls, models_of, tally
from selfsuite_dagster.assets.step import Inputs, Metadata, Place, Step
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.llm.prices import price_version
from selfsuite_dagster.records.costs import Costs, Spend
from selfsuite_dagster.records.scores import Scores


def costs(
    experiment: Experiment, deployments: Mapping[str, Step[Any]], scores: Mapping[str, Step[Scores]]
) -> Step[Costs]:
    models = models_of(experiment)

    async def body(inputs: Inputs) -> Costs:
        arms = {name: _arm_calls(inputs, step) for name, step in scores.items()}
        result = tally(inputs.logs.journal.calls(), arms, models)
        unfinished = [name for name, step in scores.items() if inputs.unfinished(step)]
        notices = [f"The arm '{name}' is unfinished, so only part of its cost is shown." for name in unfinished]
        return result.model_copy(update={"notices": (*notices, *result.notices)})

    def settings(place: Place) -> dict[str, object]:
        return {"prices": [(model.name, price_version(model)) for model in models.values()]}

    return Step(
        key="costs",
        group="analysis",
        description="Calls, tokens and dollars for each arm as if it had run alone, beside what was really spent.",
        grain="experiment",
        output=Costs,
        body=body,
        parents=(*deployments.values(), *scores.values()),
        settings=settings,
        code=("analysis/costs.py", "llm/prices.py", "records/scores.py"),
        table=True,
        reads_logs=True,
        show=_show,
    )


def _arm_calls(inputs: Inputs, scores: Step[Scores]) -> ArmCalls:
    keys: dict[str, set[str]] = {}
    for address, log in inputs.logs.of_lineage(scores.key).items():
        keys.setdefault(str(address.partition.world), set()).update(log.calls)
    outcomes = [task.submitted.success for each in inputs.read_all(scores).values() for task in each.tasks]
    known = not inputs.unfinished(scores) and None not in outcomes
    return ArmCalls(keys, outcomes.count(True) if known else None)


def _show(result: Costs) -> Metadata:
    return {
        "really spent (USD)": _known(result.spent.usd),
        "behind the current results (USD)": _known(result.shared.usd),
        "arms": [
            {"arm": arm.arm, **_columns(arm.spend), "solved": arm.solved, "usd per solved": arm.usd_per_solved}
            for arm in result.arms
        ],
        "by world and role": [
            {"arm": row.arm, "world": row.world, "role": row.role, **_columns(row.spend)} for row in result.by_role
        ],
        "notices": " ".join(result.notices) or None,
    }


def _columns(spend: Spend) -> dict[str, float | str]:
    return {name.replace("_", " "): _known(value) for name, value in spend}


def _known(value: float | None) -> float | str:
    return "unknown" if value is None else round(value, 6)
