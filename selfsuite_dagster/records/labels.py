"""Labels, and the regimes that say who may read which."""

from collections.abc import Iterable
from typing import Literal

from selfsuite_dagster.records.base import Record

Scope = Literal["onboarding", "source", "scored"]
Regime = Literal["label-free", "expert-onboarded", "source-labelled", "expert-onboarded+source-labelled", "oracle"]


class Label(Record):
    task: str
    reward: float
    success: bool


class Labels(Record):
    labels: tuple[Label, ...]


class Provenance(Record):
    """The labels behind a suite, memory or judge. It travels with an exported or pinned file."""

    regime: Regime = "label-free"
    labelled_tasks: tuple[str, ...] = ()


_SCOPES: dict[Regime, frozenset[Scope]] = {
    "label-free": frozenset(),
    "expert-onboarded": frozenset({"onboarding"}),
    "source-labelled": frozenset({"source"}),
    "expert-onboarded+source-labelled": frozenset({"onboarding", "source"}),
    "oracle": frozenset({"onboarding", "source", "scored"}),
}


def scopes_of(regime: Regime) -> frozenset[Scope]:
    return _SCOPES[regime]


def regime_of(scopes: Iterable[Scope]) -> Regime:
    """The strictest regime that allows all these scopes."""
    needed = frozenset(scopes)
    return next(regime for regime, allowed in _SCOPES.items() if needed <= allowed)
