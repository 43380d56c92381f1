from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.experiment.split import split_tasks, tasks_of_repeat
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.task import Task

CATALOGUE = [Task(id=str(number)) for number in range(100)]


def planned(catalogue=CATALOGUE, repeats=5, seed=0, **world):
    worlds = {"w": {"kind": "helpdesk", **world}}
    experiment = Experiment(
        name="x", folder=Path(), seed=seed, repeats=repeats, worlds=worlds, arms={"plain": RetryArm()}, baseline="plain"
    )
    split = split_tasks(experiment, "w", catalogue)
    return split, [tasks_of_repeat(split, experiment.worlds["w"], repeat) for repeat in range(repeats)]


@given(st.integers(0, 99), st.integers(1, 5), st.lists(st.integers(1, 9), min_size=1, max_size=3))
def test_parts_are_disjoint_and_nothing_added_moves_a_task(seed, repeats, counts):
    source = {"train": 9, "validation": 4, "holdout": 3, "check": 2}
    split, plans = planned(seed=seed, repeats=repeats + 1, tasks_per_repeat=counts, held_out_tasks=5, source=source)
    assert sorted(task for _, ids in split for task in ids) == sorted(task.id for task in CATALOGUE)
    scored = [task for plan in plans for task in plan]
    assert len(set(scored)) == len(scored)
    assert set(scored) <= set(split.scored)
    smaller, fewer = planned(CATALOGUE[::-1], seed=seed, repeats=repeats, tasks_per_repeat=counts)
    assert (smaller.onboarding, fewer) == (split.onboarding, plans[:-1])


def test_counts_alternate():
    assert [len(plan) for plan in planned(tasks_per_repeat=[8, 9])[1]] == [8, 9, 8, 9, 8]


def test_all_gives_every_repeat_the_same_tasks():
    split, plans = planned(scored_tasks=30)
    assert len(split.scored) == 30
    assert plans == [split.scored] * 5


def test_a_cluster_stays_on_one_side_and_source_tasks_come_from_their_pool():
    catalogue = [Task(id=str(n), cluster=f"p{n // 7}", pool="source" if n < 70 else "target") for n in range(210)]
    split, _ = planned(catalogue, held_out_tasks=10, source={"train": 10, "validation": 10})
    clusters = [{int(task) // 7 for task in ids} for _, ids in split]
    assert sum(map(len, clusters)) == len(set().union(*clusters))
    assert max(map(int, split.train + split.validation)) < 70 <= min(map(int, split.scored + split.held_out))


def test_too_few_tasks_are_refused_with_the_numbers():
    assert len(planned(CATALOGUE[:50], tasks_per_repeat=8)[1][4]) == 8
    with pytest.raises(BadInput, match=r"5 repeats need 10 onboarding \+ 45 scored, but the world has 50"):
        planned(CATALOGUE[:50], tasks_per_repeat=9)
    with pytest.raises(BadInput, match=r"w\.scored_tasks: 5 repeats need 45, not 40"):
        planned(tasks_per_repeat=9, scored_tasks=40)


def test_a_doubled_id_is_refused():
    with pytest.raises(BadInput, match="'7' is used twice"):
        planned([*CATALOGUE, Task(id="7")])


def test_a_shortfall_names_the_setting_that_takes_tasks_by_default():
    with pytest.raises(BadInput, match=r"The experiment needs 10 onboarding \+ 95 train.*`onboarding_tasks`"):
        planned(tasks_per_repeat="all", source={"train": 95})
