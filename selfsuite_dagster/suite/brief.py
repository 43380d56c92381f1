"""The brief says what "done" means for one task. Grounding and a gate keep it honest (SelfSuite, section 4.1)."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.records import views
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.suite import Suite
from selfsuite_dagster.records.task import Materials
from selfsuite_dagster.records.verdict import Brief, BriefItem
from selfsuite_dagster.suite.replies import dispensable

_GUIDANCE = Template(__file__, "brief.guidance")
_DRAFT = Template(__file__, "brief.draft")
_GROUND = Template(__file__, "brief.ground")
_GATE = Template(__file__, "brief.gate")


class BriefDraft(Record):
    items: tuple[BriefItem, ...] = Field(max_length=20)


class Support(Record):
    item: int
    reason: str
    supported: bool


class Grounding(Record):
    items: tuple[Support, ...]


class Occurrence(Record):
    item: int
    reason: str
    status: Literal["occurred", "not_required", "unclear", "never_occurred"]


class GateCheck(Record):
    items: tuple[Occurrence, ...]


async def grounded_brief(suite: Suite, request: str, materials: Materials, model: Model) -> Brief:
    world, task = views.world(materials), views.block("task", request)
    brief_policy = views.block("brief_policy", suite.brief_policy)
    with dispensable("a brief"):
        draft = await model.ask(_DRAFT.render(world=world, brief_policy=brief_policy, task=task), BriefDraft)
        quoted = [item for item in draft.items if _words(item.quote) and _words(item.quote) in _words(request)]
        kept = await _supported(quoted, world, task, model) if quoted else ()
        return Brief(items=kept, dropped=tuple(item for item in draft.items if item not in kept))
    return Brief(items=(), unreadable=True)


def brief_guidance(brief: Brief) -> str:
    items = views.listed("requirements", (item.text for item in brief.items))
    return _GUIDANCE.render(items=items).system if brief.items else ""


def _words(text: str) -> str:
    """A quote may differ from its source in case, spacing and punctuation."""
    return " ".join(re.findall(r"\w+", text.casefold()))


async def _supported(items: list[BriefItem], world: str, task: str, model: Model) -> tuple[BriefItem, ...]:
    grounding = await model.ask(_GROUND.render(world=world, task=task, brief=views.brief(items)), Grounding)
    unsupported = {answer.item for answer in grounding.items if not answer.supported}
    return tuple(item for number, item in enumerate(items, 1) if number not in unsupported)


async def missing_actions(
    brief: Sequence[BriefItem], attempt: Attempt, materials: Materials, model: Model
) -> tuple[str, ...]:
    """The brief's gate: required actions that plainly never occurred. Every doubt counts for the attempt."""
    required = [item for item in brief if item.kind == "success_criterion"]
    if not required:
        return ()
    transcript = views.transcript(attempt)
    prompt = _GATE.render(
        world=views.world(materials), brief=views.brief(required), transcript=transcript, shortenable=(transcript,)
    )
    missing = {}
    with dispensable("the brief's gate"):
        check = await model.ask(prompt, GateCheck)
        missing = {answer.item: answer.reason for answer in check.items if answer.status == "never_occurred"}
    return tuple(f"Never done: {item.text} {missing[n]}" for n, item in enumerate(required, 1) if n in missing)
