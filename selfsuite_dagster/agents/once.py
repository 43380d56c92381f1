"""In a world without fresh copies, the first attempt to write owns the task, and every later one inherits it."""

from dataclasses import replace

from selfsuite_dagster.agents.player import Player
from selfsuite_dagster.agents.write_log import Owner, WriteLog
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt, ReadBack
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.task import Task


class _Bequest(Record):
    attempt: Attempt
    calls: tuple[str, ...]
    """The model calls behind it, which count towards each heir's cost and audit."""


async def play_once(player: Player, task: Task, guidance: str, model: Model, agent: str) -> Attempt:
    journal = model.client.journal
    name = await _log_name(player, task, model)
    # With these locks held, an owner that has not finished is dead.
    async with model.client.turn(name), journal.lock(name):
        stored = await journal.get(name)
        if stored is None:
            log = WriteLog(journal, name, player.writers, Owner(agent=agent, guidance=guidance, sample=model.sample))
            await log.load()
            attempt = await _play_as_owner(player, task, model, log, agent)
            if not log.writes:
                return attempt
            bequest = _Bequest(attempt=attempt.model_copy(update={"irreversible": True}), calls=sorted(model.calls))
            stored = await journal.claim(name, bequest.model_dump_json())
    bequest = _Bequest.model_validate_json(stored)
    model.calls.update(bequest.calls)
    return bequest.attempt


async def _play_as_owner(player: Player, task: Task, model: Model, log: WriteLog, agent: str) -> Attempt:
    """Play afresh, or finish a killed owner's attempt. One that cannot be retraced stands as far as it got."""
    if log.owner.agent == agent:
        attempt = await player.play(task, log.owner.guidance, replace(model, sample=log.owner.sample), log)
        if not log.replaying:
            return attempt
    return player.record(task, await log.transcript(), "interrupted", ReadBack(status="no_state"))


async def _log_name(player: Player, task: Task, model: Model) -> str:
    """A task's id is filed both under its world's name and under its text, so its log survives an edit of either."""
    journal = model.client.journal
    by_world = digest("task of a world", model.sample.get("world"), task.id)
    by_text = digest("task with a text", task.instruction or task.setup, sorted(player.writers), task.id)
    name = await journal.claim(by_text, await journal.get(by_world) or digest("writes", by_world))
    return await journal.claim(by_world, name)
