"""The store of lessons: its ledger, its caps and the merging of duplicates (SelfSuite, section 4.4)."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from selfsuite_dagster.records.memory import Lesson, Lessons

BUCKET_CAP = 30
DISTIL_AT = 20
TOTAL_CAP = 200


def bucket_of(lesson: Lesson) -> tuple[str, str]:
    return lesson.family, lesson.polarity


def credited(store: Lessons, ids: Collection[int], success: bool) -> Lessons:
    """Credit the lessons that were retrieved before a success, or debit them after a failure."""

    def updated(lesson: Lesson) -> Lesson:
        ledger = {"uses": lesson.uses + 1, "helps": lesson.helps + success, "hurts": lesson.hurts + (not success)}
        return lesson.model_copy(update=ledger)

    return _holding(store, (updated(lesson) if lesson.id in ids else lesson for lesson in store.lessons))


def added(store: Lessons, lesson: Lesson) -> Lessons:
    """Add the lesson under the next id, unless it is empty or its bucket has those very words."""
    known = (other.text.casefold() for other in store.lessons if bucket_of(other) == bucket_of(lesson))
    if not lesson.text or lesson.text.casefold() in known:
        return store
    return Lessons(lessons=(*store.lessons, lesson.model_copy(update={"id": store.next_id})), next_id=store.next_id + 1)


def merged(store: Lessons, ids: Collection[int], text: str) -> Lessons:
    """Replace near-duplicates by one lesson, which has the newest one's id and the sum of their ledgers."""
    group = [lesson for lesson in store.lessons if lesson.id in ids]
    if len(group) < 2 or not text:
        return store
    ledger = {key: sum(getattr(lesson, key) for lesson in group) for key in ("uses", "helps", "hurts")}
    union = max(group, key=lambda lesson: lesson.id).model_copy(update=ledger | {"text": text})
    return _holding(store, [union, *(lesson for lesson in store.lessons if lesson.id not in ids)])


def capped(store: Lessons) -> Lessons:
    """Evict down to the caps: the lowest helps − hurts first, and of those the oldest."""
    sizes: Counter[tuple[str, str]] = Counter()
    kept = []
    for lesson in sorted(store.lessons, key=lambda lesson: (lesson.net, lesson.id), reverse=True):
        sizes[bucket_of(lesson)] += 1
        if sizes[bucket_of(lesson)] <= BUCKET_CAP:
            kept.append(lesson)
    return _holding(store, kept[:TOTAL_CAP])


def crowded(store: Lessons, buckets: Iterable[tuple[str, str]]) -> list[Sequence[Lesson]]:
    """The contents of those of these buckets that are due for distillation."""
    contents = ([lesson for lesson in store.lessons if bucket_of(lesson) == bucket] for bucket in sorted(buckets))
    return [lessons for lessons in contents if len(lessons) >= DISTIL_AT]


def _holding(store: Lessons, lessons: Iterable[Lesson]) -> Lessons:
    return Lessons(lessons=tuple(sorted(lessons, key=lambda lesson: lesson.id)), next_id=store.next_id)
