"""The four resources together. Any of them can be replaced."""

from dataclasses import dataclass

from upath import UPath

from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.resources.ground_truth import GroundTruth
from selfsuite_dagster.resources.model import ModelResource
from selfsuite_dagster.resources.worlds import Worlds
from selfsuite_dagster.storage.store import Store


@dataclass(frozen=True)
class Resources:
    model: ModelResource
    worlds: Worlds
    ground_truth: GroundTruth
    store: Store

    @classmethod
    def of(cls, experiment: Experiment, worlds: Worlds | None = None) -> "Resources":
        worlds = worlds or Worlds(experiment)
        return cls(ModelResource(experiment), worlds, GroundTruth(worlds), _store(experiment))


def _store(experiment: Experiment) -> Store:
    if not experiment.store or "://" not in experiment.store:
        return Store(experiment.local_folder)
    try:
        return Store(UPath(experiment.store) / experiment.name)
    except ImportError:
        raise BadInput("store: a bucket needs the extra `cluster`") from None
    except ValueError as error:
        raise BadInput(f"store: {error}") from None
