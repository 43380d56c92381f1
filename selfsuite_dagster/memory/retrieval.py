"""Which lessons a task gets (SelfSuite, section 4.3, step 1)."""

from collections.abc import Sequence

from selfsuite_dagster.records.memory import Lesson

TOP = 5
WINDOW = 20
ANCHOR_NET = 2
PLACES = 2
"""In balanced memory, the places that each polarity keeps, if it has the lessons to fill them."""


def window(lessons: Sequence[Lesson], family: str, balanced: bool) -> list[Lesson]:
    """The candidates to rank: the task's family first; in it anchors first and the harmful last; then the newest."""

    def presort(lesson: Lesson) -> tuple[bool, bool, bool, int]:
        return lesson.family != family, lesson.net < ANCHOR_NET, lesson.net <= -ANCHOR_NET, -lesson.id

    return _first(sorted(lessons, key=presort), WINDOW, balanced)


def top(candidates: Sequence[Lesson], ranking: Sequence[int], balanced: bool) -> list[Lesson]:
    """The best by the model's ranking of ids. Candidates that it left out follow in their own order."""
    ranked = sorted(candidates, key=lambda lesson: ranking.index(lesson.id) if lesson.id in ranking else len(ranking))
    return _first(ranked, TOP, balanced)


def _first(ordered: Sequence[Lesson], count: int, balanced: bool) -> list[Lesson]:
    by_polarity = ([lesson for lesson in ordered if lesson.polarity == polarity] for polarity in ("do", "avoid"))
    placed = {lesson.id for lessons in by_polarity for lesson in lessons[:PLACES] if balanced}
    chosen = placed | set([lesson.id for lesson in ordered if lesson.id not in placed][: count - len(placed)])
    return [lesson for lesson in ordered if lesson.id in chosen]
