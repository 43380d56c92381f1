"""AppWorld's ground truth: Task Goal Completion, by its own evaluator, on the databases that an attempt stored."""

from typing import cast

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.worlds.appworld.installation import folder_digest, read_json
from selfsuite_dagster.worlds.appworld.servers import EXPERIMENT
from selfsuite_dagster.worlds.appworld.world import AppWorld
from selfsuite_dagster.worlds.truth import Truth


class GoalCompletion(Truth):
    success_threshold = 0.999

    def __init__(self, world: AppWorld) -> None:
        self._world, self._installation = world, world.installation

    def fingerprint(self, task: str) -> str:
        """An attempt stores only what it changed, so its score rests on the given databases too."""
        files = [folder_digest(self._installation.folder_of(task) / part) for part in ("ground_truth", "dbs")]
        return digest(code_digest("worlds/appworld/truth.py"), self._world.fingerprint, files)

    async def reward(self, attempt: Attempt, model: Model) -> float:
        """1 if every one of the task's tests passes, and otherwise 0."""
        async with self._world.scorers.borrow() as server:
            server.stage(attempt.task, "dbs", "ground_truth")
            server.restore(attempt.task, cast(dict[str, str], attempt.end_state))
            return float(await server.post("score", task_id=attempt.task, experiment_name=EXPERIMENT))

    def hidden_texts(self, task: str) -> list[str]:
        tests = read_json(self._installation.folder_of(task) / "ground_truth/test_data.json", list[dict[str, str]])
        return [test["requirement"].strip() for test in tests]


def load(world: AppWorld) -> Truth:
    for task in world.tasks():
        if not (evaluation := world.installation.folder_of(task.id) / "ground_truth/evaluation.py").is_file():
            raise BadInput(f"{evaluation} is missing, so the task cannot be scored.")
    return GoalCompletion(world)
