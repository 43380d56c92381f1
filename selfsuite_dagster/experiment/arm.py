"""What the two kinds of arm share."""

from pydantic import Field, field_validator

from selfsuite_dagster.experiment.model import EXPERIMENT_ROLES, ModelSettings, Role
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.labels import Regime


class Arm(Record):
    regime: Regime = "label-free"
    """What the arm claims. Loading refuses an arm whose lineage holds more labels than that."""
    worlds: tuple[str, ...] | None = Field(None, min_length=1)
    """Default: every world of the arm's kind."""
    model: ModelSettings | None = None
    roles: dict[Role, ModelSettings] = Field(default_factory=dict)
    seed: int | None = None
    """Its own seed keeps the arm from sharing samples with the others."""

    @field_validator("roles")
    @classmethod
    def _only_roles_of_the_method(cls, roles: dict[Role, ModelSettings]) -> dict[Role, ModelSettings]:
        if shared := [role for role in EXPERIMENT_ROLES if role in roles]:
            raise ValueError(f"the {shared[0]}'s model is set for the experiment, never for an arm")
        return roles
