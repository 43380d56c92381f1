"""The model as assets get it: one client over the experiment's journal."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.model import SIMULATED
from selfsuite_dagster.llm.client import Client, LocalModel
from selfsuite_dagster.records.errors import BadInput

if TYPE_CHECKING:
    from selfsuite_dagster.llm.journal import Journal


class ModelResource:
    def __init__(self, experiment: Experiment, local: Mapping[str, LocalModel] = {}) -> None:
        """`local` replaces models of the file by name."""
        self.experiment = experiment
        self.local = {SIMULATED: _simulated, **local}

    @cached_property
    def journal(self) -> "Journal":
        from selfsuite_dagster.llm.journal import Journal

        return Journal(journal_url(self.experiment) or self.experiment.local_folder)

    def connect(self) -> Client:
        return Client(self.journal, self.experiment.concurrency, self.experiment.budget_usd, self.local)


def journal_url(experiment: Experiment) -> str | None:
    """None for a journal in SQLite."""
    if (variable := experiment.journal_url_env) is None:
        return None
    if not os.environ.get(variable):
        raise BadInput(f"journal_url_env: the variable {variable} is not set")
    return os.environ[variable]


def _simulated(request: dict[str, Any]) -> dict[str, Any]:
    from selfsuite_dagster.worlds.helpdesk.simulated import simulated_reply

    return simulated_reply(request)
