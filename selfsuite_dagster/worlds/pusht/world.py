"""PushT with JET's shift: source tasks start near the goal without damping, target tasks anywhere and with it."""

from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from pydantic import Field

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.records.task import Materials, Task
from selfsuite_dagster.worlds.extras import require_extra
from selfsuite_dagster.worlds.programs import Episode, ProgramKit, ProgramWorld, read_kit


class Options(Record):
    tasks_per_pool: int = Field(1200, ge=1, le=100_000)
    """How many source tasks there are to draw from, and how many target tasks."""


class PushT(ProgramWorld):
    def __init__(self, tasks_per_pool: int, max_steps: int) -> None:
        self.tasks_per_pool = tasks_per_pool
        self.max_steps = max_steps

    @property
    def fingerprint(self) -> str:
        code = [code_digest(f"worlds/pusht/{name}") for name in ("world.py", "episode.py")]
        return digest(code, version("gym-pusht"), version("pymunk"), self.max_steps)

    def tasks(self) -> Sequence[Task]:
        return [
            Task(id=f"{pool}-{seed}", instruction="Push the block onto the goal.", setup=str(seed), pool=pool)
            for pool in ("source", "target")
            for seed in range(self.tasks_per_pool)
        ]

    def materials(self) -> Materials:
        try:
            import_module("cv2")  # A run asks for the materials before it pays for any call.
        except ImportError as error:
            raise BadInput(
                f"gym-pusht needs OpenCV's system libraries, such as libgl1 and libglib2.0-0: {error}"
            ) from None
        summary = "A round pusher moves a T-shaped block on a table, so that it ends up covering a T-shaped goal."
        return Materials(summary=summary, policy="", has_read_back=False, version=f"gym-pusht {version('gym-pusht')}")

    def kit(self) -> ProgramKit:
        return read_kit(Path(__file__).parent / "kit")

    def start(self, task: Task) -> Episode:
        from selfsuite_dagster.worlds.pusht.episode import PushTEpisode, source_scene, target_scene

        scene = source_scene if task.pool == "source" else target_scene
        return PushTEpisode(scene(int(task.setup)), self.max_steps)


def load(options: Options, settings: WorldSettings, folder: Path) -> PushT:
    require_extra("pusht", "gym_pusht")
    return PushT(options.tasks_per_pool, settings.max_steps or PushT.max_steps)
