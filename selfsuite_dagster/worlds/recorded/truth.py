"""The rewards that were recorded with the transcripts."""

from typing import cast

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds.recorded.index import TRIAL_ORDER
from selfsuite_dagster.worlds.recorded.world import RecordedWorld
from selfsuite_dagster.worlds.truth import Truth


def load(world: RecordedWorld) -> Truth | None:
    if not world.index.execute("SELECT 1 FROM trials WHERE reward IS NOT NULL").fetchone():
        return None
    if missing := world.index.execute("SELECT place FROM trials WHERE reward IS NULL").fetchone():
        raise BadInput(f"{missing[0]}: there is no reward, though other transcripts have one. Give all or none.")
    return _Recorded(world)


class _Recorded(Truth):
    def __init__(self, world: RecordedWorld) -> None:
        self._index = world.index
        self.success_threshold = world.options.success_threshold

    def fingerprint(self, task: str) -> str:
        return digest(self._rewards(task))

    async def reward(self, attempt: Attempt, model: Model) -> float:
        return self._rewards(attempt.task)[cast(dict[str, int], attempt.end_state)["trial"]]

    def _rewards(self, task: str) -> list[float]:
        rows = self._index.execute(f"SELECT reward FROM trials WHERE task = ? ORDER BY {TRIAL_ORDER}", [task])
        return [reward for (reward,) in rows]
