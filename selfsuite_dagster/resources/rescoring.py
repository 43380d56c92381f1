"""Scores a tau2 results file against the tasks that it carries. No experiment's labels are involved."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple, get_args

from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.resources.model import ModelResource
from selfsuite_dagster.worlds.recorded.formats import read_recordings
from selfsuite_dagster.worlds.recorded.streams import is_jsonl, json_items
from selfsuite_dagster.worlds.tau2.truth import Tau2Truth
from selfsuite_dagster.worlds.tau2.world import DomainName, Tau2World


class Rescored(NamedTuple):
    task: str
    recorded: float | None
    rescored: float | None
    """None where only a model can decide, and none was named."""


async def rescore(path: Path, scorer: Experiment | None = None) -> list[Rescored]:
    """In the file's order. The whole file is read before any call is paid for."""
    truth = Tau2Truth(Tau2World(_domain(path), path))
    rows: list[Rescored] = []
    undecided: dict[int, Attempt] = {}
    for recording in read_recordings(path):
        trial = recording.transcript
        if trial.task not in truth.world.entries:
            raise BadInput(f"{recording.place}: the task '{trial.task}' is not among the file's `tasks`.")
        attempt = Attempt(task=trial.task, request="", messages=trial.messages, ending=trial.ending)
        passes = attempt.finished and truth.passes_checks(attempt)
        if passes and truth.statements(trial.task):
            undecided[len(rows)] = attempt
        rows.append(Rescored(trial.task, recording.reward, None if len(rows) in undecided else float(passes)))
    if scorer and undecided:
        async with _model(scorer) as model:
            rewards = await together(truth.reward(attempt, model) for attempt in undecided.values())
        for index, reward in zip(undecided, rewards, strict=True):
            rows[index] = rows[index]._replace(rescored=reward)
    return rows


def _domain(path: Path) -> str:
    name = None if is_jsonl(path) else next(json_items(path, "info.environment_info.domain_name"), None)
    if name is None:
        raise BadInput(f"{path} is not a tau2 results file: it has no info.environment_info.domain_name.")
    # The workflow variant differs in its policy alone.
    if (domain := str(name).removesuffix("-workflow")) not in get_args(DomainName):
        raise BadInput(f"{path}: the domain is {name!r}. Only {', '.join(get_args(DomainName))} can be scored.")
    if "solo" in str(next(json_items(path, "info.agent_info.implementation"), "")):
        raise BadInput(f"{path} was made in solo mode, which cannot be scored here.")
    return domain


@asynccontextmanager
async def _model(experiment: Experiment) -> AsyncIterator[Model]:
    client = ModelResource(experiment).connect()
    try:
        yield Model(client, {"scorer": experiment.model_for("scorer")})
    finally:
        await client.close()
        client.journal.close()
