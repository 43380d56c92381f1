"""What an agent remembers between tasks."""

from typing import Literal

from selfsuite_dagster.records.base import Record


class Lesson(Record):
    id: int
    """Counts up, so a higher id is a newer lesson."""
    text: str
    polarity: Literal["do", "avoid"]
    section: Literal["strategies", "common_mistakes", "domain_knowledge"]
    family: str
    uses: int = 0
    helps: int = 0
    hurts: int = 0

    @property
    def net(self) -> int:
        return self.helps - self.hurts


class Lessons(Record):
    lessons: tuple[Lesson, ...] = ()
    next_id: int = 1


class Bullet(Record):
    id: int
    section: str
    text: str
    helpful: int = 0
    harmful: int = 0

    @property
    def net(self) -> int:
        return self.helpful - self.harmful


class Playbook(Record):
    bullets: tuple[Bullet, ...] = ()
    next_id: int = 1
