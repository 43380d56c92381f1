"""The frozen suite scores an attempt (SelfSuite, section 4.3, step 3)."""

import re
from collections.abc import Awaitable, Sequence
from typing import Any, Literal

from pydantic import Field

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records import views
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.memory import Lesson
from selfsuite_dagster.records.suite import Judge, Suite
from selfsuite_dagster.records.task import Materials
from selfsuite_dagster.records.verdict import Brief, BriefItem, JudgeVerdict, Verdict
from selfsuite_dagster.suite.brief import grounded_brief, missing_actions
from selfsuite_dagster.suite.folding import NEUTRAL_SCORE, fold
from selfsuite_dagster.suite.replies import dispensable

_JUDGE = Template(__file__, "judge")
_SLOT = re.compile(r"\{(task|trajectory|policy|tools|lessons|brief|state)\}")


class JudgeReply(Record):
    reason: str
    passed: bool
    score: float = Field(ge=0, le=1)


async def judge_attempt(
    suite: Suite,
    attempt: Attempt,
    materials: Materials,
    model: Model,
    *,
    brief: bool | Brief = True,
    lessons: Sequence[Lesson] = (),
    stop_at_veto: bool = False,
) -> Verdict:
    """`brief` is whether to draw one up, or the one to use. `stop_at_veto` asks no more once a veto has failed."""
    if brief is True:
        brief = await grounded_brief(suite, attempt.request, materials, model)
    items = brief.items if brief else ()
    slots = _slots(attempt, materials, items, lessons)

    async def hear(judges: Sequence[Judge]) -> list[JudgeVerdict]:
        if attempt.read_back.status == "no_state":
            return [_abstention(judge, "no_state", "The state could not be read back.") for judge in judges]
        return await together([_ask(judge, slots, model) for judge in judges])

    first = [judge for judge in suite.judges if stop_at_veto and judge.folding == "veto"]
    verdicts = await hear(first)
    missing: tuple[str, ...] = ()
    if fold(suite, verdicts)[0] != "fail":
        rest = [judge for judge in suite.judges if judge not in first]
        steps: list[Awaitable[Any]] = [hear(rest), missing_actions(items, attempt, materials, model)]
        others, missing = await together(steps)
        verdicts += others
    outcome, score = fold(suite, verdicts, missing)
    return Verdict(outcome=outcome, score=score, judges=tuple(verdicts), brief=brief or None, missing_actions=missing)


def _slots(
    attempt: Attempt, materials: Materials, brief: Sequence[BriefItem], lessons: Sequence[Lesson]
) -> dict[str, str]:
    return {
        "policy": views.policy(materials),
        "tools": views.tools(materials),
        "lessons": views.listed("lessons", (lesson.text for lesson in lessons)),
        "task": views.block("task", attempt.request),
        "brief": views.brief(brief),
        "trajectory": views.transcript(attempt),
        "state": views.block("state", views.state_text(attempt)),
    }


async def _ask(judge: Judge, slots: dict[str, str], model: Model) -> JudgeVerdict:
    template = judge.user_template
    template += "".join(
        f"\n\n{slot}" for slot in ("{task}", "{brief}", "{trajectory}", "{state}") if slot not in template
    )
    prompt = _JUDGE.render(
        instructions=judge.system_prompt,
        evidence=_SLOT.sub(lambda slot: slots[slot[1]], template),
        shortenable=(slots["trajectory"], slots["state"]),
    )
    with dispensable("one judge's verdict"):
        reply = await model.ask(prompt, JudgeReply)
        return JudgeVerdict(judge=judge.name, passed=reply.passed, score=reply.score, reason=reply.reason)
    return _abstention(judge, "unreadable", "The model gave no readable verdict.")


def _abstention(judge: Judge, why: Literal["no_state", "unreadable"], reason: str) -> JudgeVerdict:
    return JudgeVerdict(judge=judge.name, passed=False, score=NEUTRAL_SCORE, reason=reason, abstained=why)
