"""Names the copies of an asset that arms with different settings need."""

import re
from collections.abc import Sequence

from selfsuite_dagster.experiment.arm import Arm
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.llm.model import identity
from selfsuite_dagster.records.base import digest


def variant_key(base: str, experiment: Experiment, arm: Arm, roles: Sequence[Role], **settings: object) -> str:
    """`base`, then whatever sets this arm's copy apart. It never depends on which other arms exist."""
    parts = [name if value is True else f"{name}_{value}" for name, value in settings.items() if _is_set(value)]
    models = {role: experiment.model_for(role, arm) for role in roles}
    if own := {
        role: model for role, model in models.items() if identity(model) != identity(experiment.model_for(role))
    }:
        parts += [next(iter(own.values())).name, digest({role: identity(model) for role, model in own.items()})[:6]]
    if arm.seed is not None:
        parts.append(f"seed_{arm.seed}")
    return re.sub(r"[^A-Za-z0-9]", "_", "_".join([base, *parts]))


def _is_set(value: object) -> bool:
    return value is not None and value is not False
