"""Against upstream's small catalogue, and rewards that upstream's code gave."""

import gzip
import json
from collections import Counter

import pytest

from selfsuite_dagster.records.candidate import Outcome
from selfsuite_dagster.worlds.webshop import truth
from selfsuite_dagster.worlds.webshop.goals import Goal, goal_for
from selfsuite_dagster.worlds.webshop.reward import COLOURS, reward
from tests.support.kits import defined_by, play
from tests.support.shared import shared
from tests.support.webshop import webshop

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("webshop")


@pytest.fixture(scope="module")
def shop(folder):
    return webshop(shared("data/webshop"), folder)


@pytest.fixture(scope="module")
def every_goal(folder):
    return webshop(shared("data/webshop"), folder, goals_per_product=10_000, tasks_per_pool=10_000).tasks()


async def test_all_2000_recorded_rewards_match(shop):
    lines = gzip.decompress(shared("data/webshop/reward_vectors.jsonl.gz").read_bytes()).splitlines()
    vectors, scorer, ours = [json.loads(line) for line in lines], truth.load(shop), []
    for vector in vectors:
        goal, purchase = vector["goal"], vector["purchase"]
        items = await scorer.item(goal["asin"]), await scorer.item(purchase["asin"])
        ours.append(reward(Goal(goal["options"], goal["price_upper"]), *items, purchase["options"], purchase["price"]))
    assert len(ours) == 2000
    assert ours == pytest.approx([vector["reward"] for vector in vectors], abs=1e-6)
    assert json.loads(shared("data/webshop/colours.json").read_text()) == COLOURS


def test_the_goals_are_as_many_as_upstreams(every_goal):
    assert Counter(task.pool for task in every_goal) == {"source": 5409, "target": 1501}
    assert len({task.id for task in every_goal}) == 6910


def test_by_default_each_product_gives_one_task(shop):
    assert len({task.cluster for task in shop.tasks()}) == len(shop.tasks()) == 415


async def test_the_right_purchase_falls_short_on_as_many_goals_as_upstream(shop, every_goal):
    scorer, short = truth.load(shop), 0
    for task in every_goal:
        goal = goal_for(shop.catalogue.look_up(task.cluster)[0], int(task.id.split("-")[1]))
        purchase = {"asin": task.cluster, "options": goal.options}
        short += await scorer.reward(Outcome(task=task.id, end_state=purchase).as_attempt(), None) < 1
    assert short == 458


async def test_the_seed_program_buys_on_every_task_and_leaves_room_to_improve(shop):
    act, scorer, rewards = defined_by(shop.kit().seed_program)["act"], truth.load(shop), []
    for task in shop.tasks():
        episode = shop.start(task)
        assert play(episode, act)["final_observation"]["page"] == "done"
        rewards.append(await scorer.reward(Outcome(task=task.id, end_state=episode.end_state()).as_attempt(), None))
    assert 0.4 < sum(rewards) / len(rewards) < 0.8
