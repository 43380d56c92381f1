"""The simulated model as the keeper of lessons and playbooks."""

import re

from selfsuite_dagster.worlds.helpdesk.simulated import traps
from selfsuite_dagster.worlds.helpdesk.simulated.reading import Asked, Review
from selfsuite_dagster.worlds.helpdesk.simulated.solver import Json

_COLLAPSED_BULLETS = 6


def route(asked: Asked) -> Json:
    """The first family whose name the customer used."""
    families = re.findall(r"^- (.*?): ", asked.system.rpartition("<families>")[2], re.MULTILINE)
    wishes = " ".join(re.findall(r"(?:I would like|You want) .*", asked.user))
    return {"family": next((family for family in families if family in wishes), families[-1])}


def ranking(asked: Asked) -> Json:
    lessons, task = asked.numbered("lessons"), _words(asked.block("task"))
    return {"ids": sorted(lessons, key=lambda number: -len(_words(lessons[number]) & task))[:10]}


def lessons(asked: Asked) -> Json:
    attempts = asked.blocks("attempt")
    known = traps.named_in(asked.block("lessons"))
    found = dict.fromkeys(Review.of(attempts[-1]).avoided()[:1], ("do", "strategies"))
    found |= {trap: ("avoid", "common_mistakes") for attempt in attempts for trap in _faults(asked, attempt)}
    new = [
        {"text": trap.advice, "polarity": polarity, "section": section}
        for trap, (polarity, section) in found.items()
        if trap not in known
    ]
    return route(asked) | {"lessons": new[:3]}


def distillation(asked: Asked) -> Json:
    entries = asked.numbered("lessons")
    groups = {text: [number for number in entries if entries[number] == text] for text in entries.values()}
    return {"merges": [{"ids": ids, "text": text} for text, ids in groups.items() if len(ids) > 1]}


def reflection(asked: Asked) -> Json:
    attempt = asked.block("attempt")
    faults = _faults(asked, attempt)
    heeded = {trap.advice for trap in Review.of(attempt).avoided() if trap not in faults}
    return {
        "assessment": "A rule was overlooked." if faults else "The writes follow the policy.",
        "error": "A write broke the policy." if faults else "none",
        "cause": "A check was skipped." if faults else "none",
        "better_approach": traps.advice(faults) or "The same again.",
        "insight": traps.advice(faults) or "Look the records up before acting.",
        "tags": [{"id": n, "tag": "helpful"} for n, text in asked.numbered("playbook").items() if text in heeded],
    }


def deltas(asked: Asked) -> Json:
    return {"deltas": [bullet | {"operation": "add"} for bullet in _new_bullets(asked)]}


def rewritten_playbook(asked: Asked) -> Json:
    """A rewrite loses the oldest bullets."""
    kept = [{"id": n, "section": "checks", "text": text} for n, text in asked.numbered("playbook").items()]
    return {"bullets": [*kept, *_new_bullets(asked)][-_COLLAPSED_BULLETS:]}


def _new_bullets(asked: Asked) -> list[Json]:
    known = traps.named_in(asked.block("playbook"))
    new = (trap for trap in traps.named_in(asked.block("reflection")) if trap not in known)
    return [{"id": None, "section": "checks", "text": trap.advice} for trap in new]


def _faults(asked: Asked, attempt: str) -> list[traps.Trap]:
    """Go by the grade that follows the transcript, if there is one."""
    transcript, _, grade = attempt.rpartition("</transcript>")
    if "<findings>" in grade:
        return traps.named_in(grade)
    if re.search(r"(to be|this attempt) correct", grade):
        return []
    review = Review.of(transcript)
    return review.slips() if "wrong" in grade else review.noticed(asked.rng)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{5,}", text.lower()))
