"""What each arm's calls cost, at today's prices."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple, get_args

from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.model import SIMULATED, ModelSettings, Role
from selfsuite_dagster.llm.address import public_url
from selfsuite_dagster.llm.call import Call, Usage
from selfsuite_dagster.llm.prices import has_price, usd
from selfsuite_dagster.records.costs import ArmCost, Costs, RoleCost, Spend

Models = Mapping[tuple[str, str], ModelSettings]
"""By name and URL."""


class ArmCalls(NamedTuple):
    keys: Mapping[str, Set[str]]
    """By world, the calls behind the arm's results and all that they rest on."""
    solved: int | None


class _Payment(NamedTuple):
    role: str
    usage: Usage
    usd: float | None


def models_of(experiment: Experiment) -> Models:
    models = [experiment.model_for(role, arm) for arm in (None, *experiment.arms.values()) for role in get_args(Role)]
    # Of two settings for one model, the one that gives a price comes last and wins.
    ordered = sorted((model for model in models if model.name), key=lambda model: model.price is not None)
    return {(model.name, public_url(model)): model for model in ordered}


def tally(calls: Iterable[Call], arms: Mapping[str, ArmCalls], models: Models) -> Costs:
    used = {key for arm in arms.values() for keys in arm.keys.values() for key in keys}
    by_name = {name: model for (name, _), model in models.items()}
    payments: dict[str, list[_Payment]] = defaultdict(list)
    notices: Counter[str] = Counter()
    for call in calls:
        model = models.get((call.model, call.url)) or by_name.get(call.model)
        repriced = usd(model, call.usage) if model else None
        payments[call.key].append(_Payment(call.role, call.usage, call.usd if repriced is None else repriced))
        if call.key in used:
            notices.update(f"The model '{call.model}' {notice}" for notice in _notices(call))

    by_role, by_arm = [], []
    for name, arm in arms.items():
        for world, keys in arm.keys.items():
            paid = [payment for key in keys for payment in payments.get(key, ())]
            for role in sorted({payment.role for payment in paid}):
                spend = _total([payment for payment in paid if payment.role == role])
                by_role.append(RoleCost(arm=name, world=world, role=role, spend=spend))
        spend = _spend_on(set().union(*arm.keys.values()), payments)
        per_solved = spend.usd / arm.solved if spend.usd is not None and arm.solved else None
        by_arm.append(ArmCost(arm=name, spend=spend, solved=arm.solved, usd_per_solved=per_solved))
    if lost := len(used - payments.keys()):
        notices["The journal no longer holds all that the results rest on, so some costs are unknown"] = lost
    return Costs(
        arms=tuple(by_arm),
        by_role=tuple(by_role),
        shared=_spend_on(used, payments),
        spent=_spend_on(payments.keys(), payments),
        notices=(*(f"{text} ({count} calls)." for text, count in sorted(notices.items())), *_pricing(models)),
    )


def _notices(call: Call) -> list[str]:
    silent = call.input_tokens is None or call.output_tokens is None
    return [*call.notices, *["reported no usage, so its cost is unknown"] * silent]


def _pricing(models: Models) -> list[str]:
    notes = []
    for model in models.values():
        if model.name == SIMULATED:
            notes.append("The simulated model is free, and its tokens are counted at four characters each.")
        elif not has_price(model):
            notes.append(f"No price is known for the model '{model.name}'. Give it `price` to see dollars.")
        elif not model.price:
            notes.append(f"The model '{model.name}' is priced at its list price. Give it `price` if yours differs.")
    return sorted(set(notes))


def _spend_on(keys: Set[str], payments: Mapping[str, Sequence[_Payment]]) -> Spend:
    lost = [_Payment("", Usage(), None)]
    return _total([payment for key in keys for payment in payments.get(key, lost)])


def _total(payments: Sequence[_Payment]) -> Spend:
    """A sum with an unknown term is unknown."""
    columns = {name: [getattr(payment.usage, name) for payment in payments] for name in Usage._fields}
    dollars = [payment.usd for payment in payments]
    return Spend(
        calls=len(payments),
        usd=None if None in dollars else math.fsum(filter(None, dollars)),
        **{name: None if None in counts else sum(counts) for name, counts in columns.items()},
    )
