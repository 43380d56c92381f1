"""The only way to a label: scoped to the tasks that an asset declared, with every read logged."""

import importlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import SelfsuiteError
from selfsuite_dagster.records.labels import Label, Labels, Scope
from selfsuite_dagster.resources.expert_labels import ExpertLabels
from selfsuite_dagster.resources.worlds import Worlds
from selfsuite_dagster.storage.receipt import LabelLog
from selfsuite_dagster.worlds.truth import Truth

LabelSource = Literal["ground_truth", "expert_labels"]


class BoundaryViolation(SelfsuiteError):
    """An asset reached for something that it did not declare."""


class GroundTruth:
    def __init__(self, worlds: Worlds, given: Mapping[str, Truth | None] = {}) -> None:
        """`given` replaces the truth of worlds by name."""
        self.expert = ExpertLabels(worlds.experiment)
        self._worlds = worlds
        self._truths = dict(given)
        self._versions: dict[tuple[str, tuple[str, ...]], str] = {}

    def of(self, world: str) -> Truth | None:
        if world not in self._truths:
            kind = self._worlds.experiment.worlds[world].kind
            module = importlib.import_module(f"selfsuite_dagster.worlds.{kind}.truth")
            self._truths[world] = module.load(self._worlds.world(world))
        return self._truths[world]

    def source(self, world: str, scope: Scope) -> LabelSource:
        has_expert = self._worlds.experiment.worlds[world].labels == "expert" or self.of(world) is None
        return "expert_labels" if scope == "onboarding" and has_expert else "ground_truth"

    def scoped(self, world: str, scope: Scope, tasks: Sequence[str]) -> "ScopedTruth":
        source = self.source(world, scope)
        version = self.expert.fingerprint(world) if source == "expert_labels" else self._version(world, tuple(tasks))
        return ScopedTruth(world, scope, source, version, frozenset(tasks), self.of(world), self.expert)

    def _version(self, world: str, tasks: tuple[str, ...]) -> str:
        if (world, tasks) not in self._versions:
            truth = self.of(world)
            versions = truth and (truth.success_threshold, [truth.fingerprint(task) for task in tasks])
            self._versions[world, tasks] = digest(versions)
        return self._versions[world, tasks]


@dataclass(frozen=True)
class ScopedTruth:
    world: str
    scope: Scope
    source: LabelSource
    version: str
    """Changes when the labels of these tasks may have."""
    tasks: frozenset[str]
    _truth: Truth | None
    _expert: ExpertLabels
    _reads: list[str] = field(default_factory=list)

    @property
    def available(self) -> bool:
        return self._truth is not None

    async def label(self, attempt: Attempt, model: Model) -> Label:
        if self._truth is None:
            raise SelfsuiteError(f"the world '{self.world}' has no ground truth")
        self._log(attempt.task)
        reward = await self._truth.reward(attempt, model.at(task=attempt.task)) if attempt.finished else 0.0
        if not math.isfinite(reward):
            raise SelfsuiteError(f"the world '{self.world}' scored the task '{attempt.task}' as {reward}")
        return Label(task=attempt.task, reward=reward, success=reward >= self._truth.success_threshold)

    async def label_all(self, attempts: Sequence[Attempt], model: Model) -> Labels:
        if self.source == "ground_truth":
            return Labels(labels=tuple(await together(self.label(attempt, model) for attempt in attempts)))
        for attempt in attempts:
            self._log(attempt.task)
        return self._expert.read(self.world, attempts)

    def log(self) -> LabelLog:
        reads = tuple(sorted(self._reads))
        return LabelLog(source=self.source, world=self.world, scope=self.scope, version=self.version, reads=reads)

    def _log(self, task: str) -> None:
        if task not in self.tasks:
            raise BoundaryViolation(f"'{task}' is not one of the {self.scope} tasks whose labels this asset may read")
        self._reads.append(task)
