"""In a world without fresh copies, the first attempt to write owns the task, and every later one inherits it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from selfsuite_dagster.agents.player import Player
from selfsuite_dagster.agents.write_log import Owner, WriteLog
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.task import Task

if TYPE_CHECKING:
    from selfsuite_dagster.llm.journal import Journal


class _Bequest(Record):
    attempt: Attempt
    calls: tuple[str, ...]
    """The model calls behind it, which count towards each heir's cost and audit."""


async def play_once(
    player: Player, task: Task, guidance: str, model: Model, agent: str, folder: Path | None = None
) -> Attempt:
    """`folder` keeps the log of writes apart from the model's journal, which a user may well delete."""
    journal = model.client.journal.lasting(folder)
    name = await _log_name(player, task, model, journal)
    # With these locks held, an owner that has not finished is dead.
    async with model.client.turn(name), journal.lock(name):
        stored = await journal.get(name)
        if stored is None:
            owner = Owner(agent=agent, guidance=guidance, sample=model.sample)
            log = WriteLog(journal, name, task.id, player.writers, owner)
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
    """Play afresh, or retrace a killed owner's attempt and finish it."""
    if log.owner.agent != agent:
        raise log.stuck("the task, the world, the agent or a model has changed since. Undo that change to finish it")
    attempt = await player.play(task, log.owner.guidance, replace(model, sample=log.owner.sample), log)
    if log.replaying:
        raise log.stuck()
    return attempt


async def _log_name(player: Player, task: Task, model: Model, log: "Journal") -> str:
    """A task's id is filed both under its text and under its world's name, so its log survives an edit of either.

    A world's name means nothing to the other experiments that share the log, so it is filed in this one's journal.
    """
    journal = model.client.journal
    by_world = digest("task of a world", model.sample.get("world"), task.id)
    by_text = digest("task with a text", task.instruction or task.setup, sorted(player.writers), task.id)
    name = await log.claim(by_text, await journal.get(by_world) or digest("writes", by_text))
    return await journal.claim(by_world, name)
