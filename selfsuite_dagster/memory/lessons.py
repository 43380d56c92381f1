"""SelfSuite's typed, outcome-tracked memory: the model routes, ranks, extracts and distils."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeVar

from pydantic import Field, create_model

from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.memory import grades, ledger, retrieval
from selfsuite_dagster.memory.protocol import Experience, Recall
from selfsuite_dagster.records import views
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.memory import Lesson, Lessons
from selfsuite_dagster.records.suite import Family
from selfsuite_dagster.records.task import Materials

_GUIDANCE = Template(__file__, "memory.guidance")
_ROUTE = Template(__file__, "memory.route")
_RANK = Template(__file__, "memory.rank")
_EXTRACT = Template(__file__, "memory.extract")
_DISTIL = Template(__file__, "memory.distil")
_ONLY_POLARITY = {"positive": "do", "negative": "avoid"}


class Route(Record):
    family: str


class Ranking(Record):
    ids: tuple[int, ...] = Field(max_length=retrieval.WINDOW)


class NewLesson(Record):
    text: str
    polarity: Literal["do", "avoid"]
    section: Literal["strategies", "common_mistakes", "domain_knowledge"]


class NewLessons(Route):
    lessons: tuple[NewLesson, ...] = Field(max_length=3)


class Merge(Record):
    ids: tuple[int, ...]
    text: str


class Distillation(Record):
    merges: tuple[Merge, ...]


Routed = TypeVar("Routed", bound=Route)


@dataclass
class LessonMemory:
    arm: RetryArm
    families: tuple[Family, ...]
    materials: Materials
    record: Lessons

    async def recall(self, opening: str, model: Model) -> Recall:
        lessons = [lesson for lesson in self.record.lessons if self._admits(lesson.polarity)]
        if len(lessons) > (retrieval.TOP if self.arm.thrifty else 0):
            lessons = await self._most_relevant(lessons, views.block("task", opening), model)
        # In a fixed order, so that arms that retrieve the same lessons share the attempt.
        lessons.sort(key=lambda lesson: lesson.id)
        shown = views.listed("lessons", (f"({lesson.polarity}) {lesson.text}" for lesson in lessons))
        return Recall(_GUIDANCE.render(lessons=shown).system if lessons else "", tuple(lessons))

    async def learn(self, experience: Experience, model: Model) -> None:
        used = {lesson.id for lesson in experience.lessons}
        self.record = ledger.credited(self.record, used, bool(experience.submitted.success))
        new = await self._extract(experience, model)
        for lesson in new:
            self.record = ledger.added(self.record, lesson)
        try:
            crowded = ledger.crowded(self.record, {ledger.bucket_of(lesson) for lesson in new})
            await together([self._distil(bucket, model) for bucket in crowded])
        finally:
            self.record = ledger.capped(self.record)

    def _admits(self, polarity: str) -> bool:
        return _ONLY_POLARITY.get(self.arm.polarity, polarity) == polarity

    async def _most_relevant(self, lessons: Sequence[Lesson], task: str, model: Model) -> list[Lesson]:
        balanced = self.arm.polarity == "balanced"
        prompt = _ROUTE.render(families=_families(self.families), task=task)
        route = await model.ask(prompt, _among(self.families, Route))
        candidates = retrieval.window(lessons, route.family, balanced)
        ranking = await model.ask(_RANK.render(lessons=_numbered(candidates), task=task), Ranking)
        return retrieval.top(candidates, ranking.ids, balanced)

    async def _extract(self, experience: Experience, model: Model) -> list[Lesson]:
        submitted, discarded = grades.shown(experience.submitted), [grades.shown(g) for g in experience.discarded]
        prompt = _EXTRACT.render(
            world=views.world(self.materials),
            families=_families(self.families),
            only=_ONLY_POLARITY.get(self.arm.polarity),
            known=views.listed("lessons", (lesson.text for lesson in experience.lessons)),
            submitted=submitted,
            discarded=discarded,
            shortenable=(submitted, *discarded),
        )
        reply = await model.ask(prompt, _among(self.families, NewLessons))
        return [
            Lesson(id=0, text=views.one_line(new.text), polarity=new.polarity, section=new.section, family=reply.family)
            for new in reply.lessons
            if self._admits(new.polarity)
        ]

    async def _distil(self, bucket: Sequence[Lesson], model: Model) -> None:
        reply = await model.ask(_DISTIL.render(lessons=_numbered(bucket)), Distillation)
        unmerged = {lesson.id for lesson in bucket}
        for merge in reply.merges:
            self.record = ledger.merged(self.record, unmerged.intersection(merge.ids), views.one_line(merge.text))
            unmerged.difference_update(merge.ids)


@cache
def _among(families: tuple[Family, ...], reply: type[Routed]) -> type[Routed]:
    """The reply type, with a schema that allows only these families."""
    one_of_them: Any = Literal[tuple(family.name for family in families)]
    return create_model(reply.__name__, __base__=reply, family=(one_of_them, ...))


def _families(families: Sequence[Family]) -> str:
    return views.listed("families", (f"{family.name}: {family.description}" for family in families))


def _numbered(lessons: Sequence[Lesson]) -> str:
    lines = (f"[{each.id}] ({each.polarity}, helped {each.helps}, hurt {each.hurts}) {each.text}" for each in lessons)
    return views.listed("lessons", lines)
