from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfsuite_dagster.llm.errors import UnusableReply
from selfsuite_dagster.memory import ledger, retrieval
from selfsuite_dagster.memory.lessons import LessonMemory
from selfsuite_dagster.memory.protocol import Experience, Graded
from selfsuite_dagster.memory.warm import warm_lessons
from selfsuite_dagster.records.labels import Label, Labels
from selfsuite_dagster.records.memory import Lessons
from tests.support.method import MATERIALS, SUITE, Script, arm_of, attempt, lesson


def store_of(lessons):
    return Lessons(lessons=tuple(lessons), next_id=len(lessons) + 1)


@st.composite
def stores(draw):
    random, families = draw(st.randoms(use_true_random=True)), "abcdef"[: draw(st.integers(1, 6))]
    polarities = ["do"] * draw(st.integers(1, 9)) + ["avoid"]
    ledgers = ({"helps": random.randrange(4), "hurts": random.randrange(4)} for _ in range(draw(st.integers(0, 330))))
    return store_of(
        [lesson(n, random.choice(polarities), random.choice(families), **kept) for n, kept in enumerate(ledgers, 1)]
    )


def evicted_one_by_one(lessons):
    lessons = list(lessons)
    while True:
        sizes = Counter((each.family, each.polarity) for each in lessons)
        over = [each for each in lessons if sizes[each.family, each.polarity] > 30] or lessons * (len(lessons) > 200)
        if not over:
            return lessons
        lessons.remove(min(over, key=lambda each: (each.helps - each.hurts, each.id)))


@settings(max_examples=40)
@given(stores())
def test_the_caps_evict_the_least_helpful_oldest_first_and_no_more(store):
    assert ledger.capped(store) == Lessons(lessons=evicted_one_by_one(store.lessons), next_id=store.next_id)


def test_the_global_cap_binds_where_no_bucket_is_full():
    store = store_of([lesson(n, family=str(n % 10), helps=n == 1) for n in range(1, 211)])
    assert [each.id for each in ledger.capped(store).lessons] == [1, *range(12, 211)]


@settings(max_examples=40)
@given(stores(), st.sets(st.integers(1, 40)))
def test_merging_keeps_the_ledgers_sum(store, ids):
    after, group = ledger.merged(store, ids, "One."), ids & {each.id for each in store.lessons}
    assert len(after.lessons) == len(store.lessons) - max(0, len(group) - 1)
    for count in ("helps", "hurts"):
        assert sum(getattr(e, count) for e in after.lessons) == sum(getattr(e, count) for e in store.lessons)


@settings(max_examples=40)
@given(stores(), st.lists(st.integers(0, 330), max_size=20))
def test_balanced_retrieval_gives_five_with_places_for_both_polarities(store, ranking):
    window = retrieval.window(store.lessons, "a", balanced=True)
    chosen = retrieval.top(window, ranking, balanced=True)
    assert (len(window), len(set(chosen))) == (min(20, len(store.lessons)), min(5, len(store.lessons)))
    held, shown = (Counter(each.polarity for each in lessons) for lessons in (store.lessons, chosen))
    assert all(shown[polarity] >= min(2, count) for polarity, count in held.items())


def test_the_presort_is_family_then_anchors_then_recency_with_the_harmful_last():
    lessons = [
        lesson(1, helps=3, hurts=1),
        lesson(2, helps=1),
        lesson(3),
        lesson(4, hurts=2),
        lesson(5, "do", "other", helps=9),
    ]
    assert [each.id for each in retrieval.window(lessons, "changes", balanced=False)] == [1, 3, 2, 4, 5]


def memory_of(preset, lessons):
    return LessonMemory(arm_of(preset), SUITE.families, MATERIALS, store_of(lessons))


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("preset", "ids"),
    [
        ("selfsuite", [1, 2, 3, 8, 9]),
        ("selfsuite_default_memory", [1, 2, 3, 4, 5]),
        ("selfsuite_negative_only", [7, 8, 9]),
    ],
)
async def test_retrieval_follows_the_ranking_within_the_polarity_setting(preset, ids):
    memory = memory_of(preset, [lesson(n, "do" if n < 7 else "avoid") for n in range(1, 10)])
    recall = await memory.recall("Refund me.", Script(Ranking={"ids": [99, 1, 2, 3, 4, 5, 1]}).model)
    assert [each.id for each in recall.lessons] == ids
    assert [n for n in range(1, 10) if f"Lesson {n}." in recall.guidance] == ids


@pytest.mark.anyio
@pytest.mark.parametrize(("count", "paper_calls", "thrifty_calls"), [(0, 0, 0), (5, 2, 0), (6, 2, 2)])
async def test_thrift_ranks_no_five_lessons_and_gives_the_same_guidance(count, paper_calls, thrifty_calls):
    paper, thrifty, lessons = Script(), Script(), [lesson(n) for n in range(1, count + 1)]
    recall = await memory_of("selfsuite", lessons).recall("Refund me.", paper.model)
    assert await memory_of("selfsuite_plus", lessons).recall("Refund me.", thrifty.model) == recall
    assert (len(paper.requests), len(thrifty.requests), bool(recall.guidance)) == (
        paper_calls,
        thrifty_calls,
        count > 0,
    )


def extracted(*texts, polarity="do"):
    return {"family": "changes", "lessons": [{"text": t, "polarity": polarity, "section": "strategies"} for t in texts]}


@pytest.mark.anyio
@pytest.mark.parametrize(("success", "expected"), [(True, (1, 1, 0)), (False, (1, 0, 1))])
async def test_the_outcome_moves_the_ledger_of_retrieved_lessons_only(success, expected):
    memory, script = (
        memory_of("selfsuite", [lesson(1), lesson(2)]),
        Script(NewLessons=extracted("lesson 2.", "A\nb", "")),
    )
    await memory.learn(Experience(Graded(attempt(), success), lessons=(lesson(1),)), script.model)
    ledgers = [(each.id, each.text, (each.uses, each.helps, each.hurts)) for each in memory.record.lessons]
    assert ledgers == [(1, "Lesson 1.", expected), (2, "Lesson 2.", (0, 0, 0)), (3, "A b", (0, 0, 0))]


@pytest.mark.anyio
async def test_a_memory_of_one_polarity_stores_no_other():
    memory = memory_of("selfsuite_positive_only", [])
    await memory.learn(Experience(Graded(attempt(), True)), Script().model)
    assert [each.polarity for each in memory.record.lessons] == ["do"]


@pytest.mark.anyio
async def test_a_bucket_is_distilled_at_twenty_and_only_within_itself():
    memory = memory_of("selfsuite", [*(lesson(n, helps=1) for n in range(1, 19)), lesson(19, "avoid")])
    merges = [{"ids": [1, 2, 19, 99], "text": "Both."}, {"ids": [2, 3], "text": "Merged twice."}]
    for text, calls in [("The 19th.", 0), ("The 20th.", 1)]:
        script = Script(NewLessons=extracted(text), Distillation={"merges": merges})
        await memory.learn(Experience(Graded(attempt(), True)), script.model)
        assert len(script.prompts("Distillation")) == calls
    assert [(e.id, e.text, e.helps) for e in memory.record.lessons[:2]] == [(2, "Both.", 2), (3, "Lesson 3.", 1)]
    assert lesson(19, "avoid") in memory.record.lessons


@pytest.mark.anyio
async def test_the_caps_hold_when_distillation_fails():
    memory = memory_of("selfsuite", [lesson(n) for n in range(1, 31)])
    with pytest.raises(UnusableReply):
        await memory.learn(
            Experience(Graded(attempt(), True)), Script(NewLessons=extracted("New."), Distillation="?").model
        )
    assert [each.id for each in memory.record.lessons] == list(range(2, 32))


@pytest.mark.anyio
async def test_warm_lessons_take_each_attempts_own_label():
    script, labels = (
        Script(),
        Labels(labels=(Label(task="b", reward=0, success=False), Label(task="a", reward=1, success=True))),
    )
    attempts = [attempt(1, "a"), attempt(2, "b")]
    warm = await warm_lessons(arm_of("selfsuite_plus_onboarded"), SUITE, attempts, labels, MATERIALS, script.model)
    assert ["known to be correct" in prompt for prompt in script.prompts()] == [True, False]
    assert (len(warm.lessons), warm.next_id) == (4, 5)
