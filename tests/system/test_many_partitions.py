"""The same reruns with 102 partitions on an edge, where Dagster's own staleness is silently fresh."""

import pytest

from tests.assets.test_reruns import *  # noqa: F403
from tests.support.reruns import finished_study


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with finished_study(tmp_path_factory.mktemp("finished"), repeats=51, tasks_per_repeat=1) as study:
        yield study
