"""Turns a failed verdict into one instruction for the next attempt (SelfSuite, section 4.3, step 4)."""

import re

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.records import views
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.task import Materials
from selfsuite_dagster.records.verdict import Verdict

_FEEDBACK = Template(__file__, "feedback")
_GUIDANCE = Template(__file__, "feedback.guidance")
_EVALUATION_WORDS = r"judge[sd]?|judging|verdicts?|veto(?:e[sd])?|rubrics?|criteri(?:a|on)|evaluators?|graders?"


class Feedback(Record):
    instruction: str


async def distil_feedback(attempt: Attempt, verdict: Verdict, style: str, materials: Materials, model: Model) -> str:
    """`style` is the suite's own retry policy. A reply that mentions the judges is refused and asked again."""

    def check(reply: Feedback) -> None:
        if not reply.instruction.strip():
            raise ValueError("the instruction is empty")
        if word := mention_of_judges(reply.instruction, verdict):
            raise ValueError(f"say it without the word '{word}': speak only of the task, the policy and the records")

    task = views.block("task", attempt.request)
    prompt = _FEEDBACK.render(
        policy=views.policy(materials),
        style=views.block("style", style) if style else "",
        task=task,
        findings=views.listed("findings", verdict.findings),
        shortenable=(task,),
    )
    return (await model.ask(prompt, Feedback, check)).instruction.strip()


def feedback_guidance(feedback: str) -> str:
    return _GUIDANCE.render(feedback=views.block("advice", feedback)).system


def mention_of_judges(text: str, verdict: Verdict) -> str | None:
    """The first word that gives the evaluation away. A judge named by one plain word, like `policy`, does not."""
    names = [re.escape(judge.judge) for judge in verdict.judges if not judge.judge.isalpha() and judge.judge]
    found = re.search(rf"\b(?:{'|'.join([_EVALUATION_WORDS, *names])})\b", text, re.IGNORECASE)
    return found[0] if found else None
