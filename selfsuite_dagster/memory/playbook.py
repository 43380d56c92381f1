"""ACE's playbook: sections of bullets with counters, changed by deltas and held to a token budget."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from math import ceil
from typing import Literal

from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.memory import Bullet, Playbook
from selfsuite_dagster.records.views import one_line

BYTES_PER_TOKEN = 3
"""No one tokenizer fits every model. English prose takes about four, so this errs on the safe side."""


class Entry(Record):
    id: int | None
    """None for a new bullet."""
    section: Literal["strategies", "common_mistakes", "domain_knowledge", "tool_use", "checks"]
    text: str


class Delta(Entry):
    operation: Literal["add", "update", "remove"]


def as_text(bullets: Iterable[Bullet]) -> str:
    lines = []
    for section, group in groupby(sorted(bullets, key=lambda b: (b.section, b.id)), key=lambda b: b.section):
        lines.append(f"## {one_line(section)}")
        lines += [f"[{b.id}] (helpful {b.helpful}, harmful {b.harmful}) {one_line(b.text)}" for b in group]
    return "\n".join(lines)


def tokens(bullets: Iterable[Bullet]) -> int:
    return ceil(len(as_text(bullets).encode()) / BYTES_PER_TOKEN)


def counted(playbook: Playbook, tags: Mapping[int, Literal["helpful", "harmful"]]) -> Playbook:
    """Move the counters of the bullets that the Reflector tagged."""
    bullets = (
        bullet.model_copy(update={tag: getattr(bullet, tag) + 1}) if (tag := tags.get(bullet.id)) else bullet
        for bullet in playbook.bullets
    )
    return Playbook(bullets=tuple(bullets), next_id=playbook.next_id)


def applied(playbook: Playbook, deltas: Iterable[Delta]) -> Playbook:
    """Apply deltas in order. One that names no bullet, or adds nothing new, changes nothing. No id is used twice."""
    bullets, next_id = {bullet.id: bullet for bullet in playbook.bullets}, playbook.next_id
    for delta in deltas:
        text = one_line(delta.text)
        if delta.operation == "add":
            if text and all(text.casefold() != bullet.text.casefold() for bullet in bullets.values()):
                bullets[next_id] = Bullet(id=next_id, section=delta.section, text=text)
                next_id += 1
        elif delta.id in bullets and delta.operation == "remove":
            del bullets[delta.id]
        elif delta.id in bullets and text:
            bullets[delta.id] = bullets[delta.id].model_copy(update={"section": delta.section, "text": text})
    return Playbook(bullets=tuple(bullets.values()), next_id=next_id)


def rewritten(playbook: Playbook, entries: Iterable[Entry]) -> Playbook:
    """Replace the whole playbook. A bullet that is carried over by its id keeps its counters."""
    old = {bullet.id for bullet in playbook.bullets}
    deltas = [Delta(**dict(entry), operation="update" if entry.id in old else "add") for entry in entries]
    carried = tuple(bullet for bullet in playbook.bullets if any(delta.id == bullet.id for delta in deltas))
    return applied(Playbook(bullets=carried, next_id=playbook.next_id), deltas)


def within_budget(playbook: Playbook, budget: int) -> Playbook:
    """Evict until it fits: a bullet too long for the budget, then the lowest helpful − harmful, oldest first."""
    bullets = [bullet for bullet in playbook.bullets if tokens([bullet]) <= budget]
    while tokens(bullets) > budget:
        bullets.remove(min(bullets, key=lambda bullet: (bullet.net, bullet.id)))
    return Playbook(bullets=tuple(bullets), next_id=playbook.next_id)
