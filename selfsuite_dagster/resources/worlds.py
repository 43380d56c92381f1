"""The experiment's worlds, less their ground truth, each loaded when first asked for."""

import importlib
from collections.abc import Mapping, Sequence

from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.split import split_tasks, tasks_of_repeat
from selfsuite_dagster.experiment.validation import validated
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.task import Task, TaskSplit
from selfsuite_dagster.worlds.protocol import World


class Worlds:
    def __init__(self, experiment: Experiment, given: Mapping[str, World] = {}) -> None:
        """`given` replaces worlds of the file by name."""
        self.experiment = experiment
        self._worlds = dict(given)
        self._catalogues: dict[str, dict[str, Task]] = {}
        self._splits: dict[str, TaskSplit] = {}

    def world(self, name: str) -> World:
        if name not in self._worlds:
            self._worlds[name] = self._load(name)
        return self._worlds[name]

    def split(self, name: str) -> TaskSplit:
        if name not in self._splits:
            self._splits[name] = split_tasks(self.experiment, name, self.world(name).tasks())
        return self._splits[name]

    def catalogue(self, name: str) -> Mapping[str, Task]:
        if name not in self._catalogues:
            self._catalogues[name] = {task.id: task for task in self.world(name).tasks()}
        return self._catalogues[name]

    def tasks(self, name: str, ids: Sequence[str]) -> tuple[Task, ...]:
        catalogue = self.catalogue(name)
        return tuple(catalogue[id] for id in ids)

    def planned_ids(self, name: str, repeat: int) -> tuple[str, ...]:
        return tasks_of_repeat(self.split(name), self.experiment.worlds[name], repeat)

    async def close(self) -> None:
        for world in self._worlds.values():
            await world.close()

    def _load(self, name: str) -> World:
        settings = self.experiment.worlds[name]
        kind = importlib.import_module(f"selfsuite_dagster.worlds.{settings.kind}.world")
        options = validated(kind.Options, settings.model_extra, f"worlds.{name}", WorldSettings.model_fields)
        try:
            world: World = kind.load(options, settings, self.experiment.folder)
        except BadInput as error:
            raise BadInput(f"worlds.{name}: {error}") from error
        return world
