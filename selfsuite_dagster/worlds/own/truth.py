"""A user's check, applied to an attempt and to the task's columns of ground truth."""

import copy
import inspect
import math
import numbers
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import files_digest
from selfsuite_dagster.worlds.loading import explain, load_object, object_digest
from selfsuite_dagster.worlds.own.files import read_tasks
from selfsuite_dagster.worlds.own.worker import Worker
from selfsuite_dagster.worlds.own.world import OwnWorld
from selfsuite_dagster.worlds.truth import Truth


def load(world: OwnWorld) -> Truth | None:
    return _Checked(world, world.options.truth) if world.options.truth else None


class _Checked(Truth):
    def __init__(self, world: OwnWorld, spec: str) -> None:
        self.success_threshold = world.options.success_threshold
        self._world, self._spec = world, spec
        self._check = load_object(spec, world.folder)
        try:
            inspect.signature(self._check).bind("attempt", "truth")
        except TypeError:
            raise BadInput(f"truth: {spec} must be a function of two arguments, (attempt, truth).") from None
        self._code = digest(object_digest(spec, world.folder), files_digest(Path(__file__)))
        self._columns = {task.id: others for task, others in read_tasks(world.folder / world.options.tasks)}

    def fingerprint(self, task: str) -> str:
        return digest(self._code, self._columns[task])

    async def reward(self, attempt: Attempt, model: Model) -> float:
        check = partial(self._check, attempt.model_copy(deep=True), copy.deepcopy(self._columns[attempt.task]))
        try:
            with closing(Worker()) as worker:
                reward = await worker.run(check)
        except Exception as error:
            raise BadInput(f"{self._spec} failed on the task '{attempt.task}' with {explain(error)}") from error
        is_number = isinstance(reward, numbers.Real) or type(reward).__name__ == "bool"  # numpy has a bool of its own.
        if not (is_number and math.isfinite(reward)):
            raise BadInput(f"{self._spec} gave {reward!r:.60} for '{attempt.task}'. It must give a bool or a number.")
        return float(reward)

    def setup_texts(self, task: str) -> Sequence[str]:
        return list(_sentences(self._world.written[task].scenario))

    def hidden_texts(self, task: str) -> Sequence[str]:
        public = f"{self._world.written[task]}"
        return [text for text in _sentences(self._columns[task]) if text not in public]


def _sentences(value: object) -> Iterator[str]:
    """Only prose counts: an agent that does its job says the right id or amount by itself."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _sentences(part)
    elif isinstance(value, str) and len(value.split()) >= 6:
        yield value
