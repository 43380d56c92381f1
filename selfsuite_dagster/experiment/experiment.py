"""An experiment: its model, worlds and arms."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints, ValidationInfo, field_validator

from selfsuite_dagster.experiment.arm import Arm
from selfsuite_dagster.experiment.judge import JudgeSettings
from selfsuite_dagster.experiment.model import EXPERIMENT_ROLES, SIMULATED, ModelSettings, Role
from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.experiment.search_arm import SearchArm
from selfsuite_dagster.experiment.world import PROGRAM_KINDS, WorldSettings
from selfsuite_dagster.records.base import Record

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=64)]
ArmName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=64)]


class Experiment(Record):
    name: Name
    seed: int = 0
    repeats: int = Field(5, ge=1, le=1000)
    concurrency: int = Field(16, ge=1, le=4096)
    budget_usd: float | None = Field(None, gt=0)
    model: ModelSettings | None = None
    roles: dict[Role, ModelSettings] = {}
    worlds: dict[Name, WorldSettings] = Field(min_length=1)
    judges: JudgeSettings = JudgeSettings()
    arms: dict[ArmName, RetryArm | SearchArm] = Field({}, validate_default=True)
    baseline: str
    pairs: tuple[tuple[str, str], ...] = ()
    """Further comparisons, each an arm and the arm that it is measured against."""
    store: str | None = None
    """A folder or an S3 URL, in place of `runs/` beside the file."""
    journal_url_env: str | None = None
    """The variable that holds a Postgres URL for the journal, in place of SQLite."""
    folder: Path = Field(exclude=True)
    """Where the file lies. Relative paths start here."""

    @field_validator("arms")
    @classmethod
    def _something_to_run(cls, arms: dict[str, Arm], info: ValidationInfo) -> dict[str, Arm]:
        if not arms and "judges" in info.data and not info.data["judges"].worlds:
            raise ValueError("at least one arm is required, unless `judges.worlds` asks for a judge alone")
        return arms

    @property
    def local_folder(self) -> Path:
        """Where this machine keeps the experiment's journal, history and readable results."""
        on_disk = self.store if self.store and "://" not in self.store else "runs"
        return self.folder / Path(on_disk).expanduser() / self.name

    def model_for(self, role: Role, arm: Arm | None = None) -> ModelSettings:
        """The experiment's model, then its `roles`; or the arm's model, then the arm's `roles`."""
        base = self.model or ModelSettings()
        if arm is None or role in EXPERIMENT_ROLES:
            return base.overridden(self.roles.get(role))
        return base.overridden(arm.model or self.roles.get(role)).overridden(arm.roles.get(role))

    def worlds_of(self, arm: Arm) -> tuple[str, ...]:
        searches = isinstance(arm, SearchArm)
        fitting = (name for name, world in self.worlds.items() if (world.kind in PROGRAM_KINDS) == searches)
        return arm.worlds or tuple(fitting)

    def group_of(self, world: str) -> str:
        return self.worlds[world].group or world

    @property
    def simulated(self) -> bool:
        """Whether the simulated model plays any part, which makes every result a rehearsal."""
        models = [self.model, *self.roles.values()]
        models += [model for arm in self.arms.values() for model in (arm.model, *arm.roles.values())]
        return any(model and model.name == SIMULATED for model in models)
