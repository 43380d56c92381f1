"""Agentic Context Engineering: a Reflector studies each task, and a Curator edits the playbook."""

from dataclasses import dataclass
from typing import Literal

from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.memory import grades, playbook
from selfsuite_dagster.memory.protocol import Experience, Recall
from selfsuite_dagster.records import views
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.memory import Playbook
from selfsuite_dagster.records.task import Materials

_GUIDANCE = Template(__file__, "curator.guidance")
_REFLECT = Template(__file__, "reflector")
_CURATE = Template(__file__, "curator")


class BulletTag(Record):
    id: int
    tag: Literal["helpful", "harmful"]


class Reflection(Record):
    assessment: str
    error: str
    cause: str
    better_approach: str
    insight: str
    tags: tuple[BulletTag, ...]


class PlaybookDeltas(Record):
    deltas: tuple[playbook.Delta, ...]


class PlaybookRewrite(Record):
    bullets: tuple[playbook.Entry, ...]


@dataclass
class PlaybookMemory:
    arm: RetryArm
    materials: Materials
    record: Playbook

    def __post_init__(self) -> None:
        self._keep(self.record)

    async def recall(self, opening: str, model: Model) -> Recall:
        return Recall(_GUIDANCE.render(playbook=self._shown()).system if self.record.bullets else "")

    async def learn(self, experience: Experience, model: Model) -> None:
        """The same two calls follow every task, so nothing branches on whether it succeeded."""
        attempt = grades.shown(experience.submitted)
        prompt = _REFLECT.render(
            world=views.world(self.materials), playbook=self._shown(), attempt=attempt, shortenable=(attempt,)
        )
        reflection = await model.ask(prompt, Reflection)
        self._keep(playbook.counted(self.record, {tagged.id: tagged.tag for tagged in reflection.tags}))
        self._keep(await self._curated(reflection, views.transcript(experience.submitted.attempt), model))

    async def _curated(self, reflection: Reflection, transcript: str, model: Model) -> Playbook:
        collapsing = self.arm.playbook == "collapsing"
        prompt = _CURATE.render(
            world=views.world(self.materials),
            playbook=self._shown(),
            collapsing=collapsing,
            used=playbook.tokens(self.record.bullets),
            budget=self.arm.playbook_tokens,
            transcript=transcript,
            reflection=views.block("reflection", reflection.model_dump_json(indent=1, exclude={"tags"})),
            shortenable=(transcript,),
        )
        if collapsing:
            return playbook.rewritten(self.record, (await model.ask(prompt, PlaybookRewrite)).bullets)
        return playbook.applied(self.record, (await model.ask(prompt, PlaybookDeltas)).deltas)

    def _shown(self) -> str:
        return views.block("playbook", playbook.as_text(self.record.bullets))

    def _keep(self, changed: Playbook) -> None:
        self.record = playbook.within_budget(changed, self.arm.playbook_tokens)
