"""A selector that shows the model two failed attempts together, where keep-best compares their scores."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Literal

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.llm.together import together
from selfsuite_dagster.records import views
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.task import Materials
from selfsuite_dagster.records.verdict import Verdict
from selfsuite_dagster.suite.effects import same_effect, writes
from selfsuite_dagster.suite.selection import Choice, challengers, earliest_pass

_COMPARE = Template(__file__, "selector")


class Preference(Record):
    reason: str
    better: Literal["A", "B", "neither"]


async def keep_preferred(
    attempts: Sequence[Attempt], verdicts: Sequence[Verdict], materials: Materials, model: Model
) -> Choice:
    """The earliest pass wins. Failing that, a later attempt must be preferred in both orders of asking."""
    if passed := earliest_pass(verdicts):
        return passed
    best = Choice(0, "None passed, and no later attempt was found to fail with a different effect.")
    for number in challengers(verdicts):
        holder, challenger = attempts[best.kept], attempts[number]
        if any(same_effect(earlier, challenger) for earlier in attempts[:number]):
            continue
        as_b, as_a = await together(
            [_ask(holder, challenger, materials, model), _ask(challenger, holder, materials, model)]
        )
        if (as_b.better, as_a.better) == ("B", "A"):
            best = Choice(number, f"None passed, and it was preferred in both orders. As attempt B: {as_b.reason}")
        elif best.kept == 0:
            best = Choice(0, "None passed, and no later attempt was preferred in both orders.")
    return best


async def _ask(a: Attempt, b: Attempt, materials: Materials, model: Model) -> Preference:
    parts = (
        views.block("task_in_a", a.request),
        views.block("task_in_b", b.request),
        views.block("writes", _merged(writes(a), writes(b))),
        views.block("state", _merged(_records(a), _records(b))),
    )
    cut_off = [name for name, attempt in (("A", a), ("B", b)) if not attempt.finished]
    prompt = _COMPARE.render(world=views.world(materials), parts=parts, cut_off=cut_off, shortenable=parts)
    return await model.ask(prompt, Preference)


def _records(attempt: Attempt) -> list[str]:
    """The read-back in paragraphs. Compared line by line, a record could end up under another's heading."""
    return views.state_text(attempt).split("\n\n")


def _merged(a: list[str], b: list[str]) -> str:
    """The entries of both, with each line marked by where its entry occurs."""
    marked = []
    for change, a_start, a_end, b_start, b_end in SequenceMatcher(None, a, b).get_opcodes():
        marked += [("both" if change == "equal" else "A only", entry) for entry in a[a_start:a_end]]
        marked += [("B only", entry) for entry in b[b_start:b_end] if change != "equal"]
    return "\n".join(f"{side} | {line}" for side, entry in marked for line in entry.splitlines())
