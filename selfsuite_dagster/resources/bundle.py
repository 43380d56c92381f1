"""The four resources together. Any of them can be replaced."""

import re
from dataclasses import dataclass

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
    if not re.fullmatch(r"s3://[\w.-]+(/[^?]*)?", experiment.store):
        raise BadInput("store: expected a folder or s3://BUCKET/PREFIX. Credentials go in the AWS_ variables")
    try:
        from selfsuite_dagster.storage.bucket import Bucket
    except ImportError:
        raise BadInput("store: a bucket needs the extra: pip install 'selfsuite-dagster[cluster]'") from None
    url = f"{experiment.store.rstrip('/')}/{experiment.name}"
    return Store(experiment.local_folder, Bucket(url, cache=experiment.local_folder / "cache"))
