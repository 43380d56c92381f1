"""Our copies and our scorer against upstream's, on whole domains."""

import gzip
import json
import random

import pytest

from selfsuite_dagster.worlds.tau2.install import upstream
from selfsuite_dagster.worlds.tau2.truth import Tau2Truth
from tests.support.models import scripted_model
from tests.support.shared import shared
from tests.support.tau2_script import campaign, playing
from tests.support.tau2_worlds import DOMAINS, acted, gold, through_the_loop, upstream_verdict, world_of, written_tasks


@pytest.mark.anyio
@pytest.mark.parametrize(("domain", "count"), [("airline", 50), ("retail", 114), ("telecom", 114)])
async def test_gold_actions_played_through_our_loop_score_one(domain, count):
    world, rewards = world_of(domain), {}
    model, scorer = scripted_model(lambda request: script(request)), scripted_model(campaign)
    for task in world.tasks():
        script = playing(*gold(world, task.id))
        attempt = await through_the_loop(world, task, model)
        assert attempt.ending == "customer_stop"
        assert attempt.read_back.status == "observed"
        rewards[task.id] = await Tau2Truth(world).reward(attempt, scorer)
    assert list(rewards.values()) == [1] * count


def perturbed(actions, others, draw):
    """The gold actions with a few dropped, repeated, swapped, borrowed from other tasks, or given a wrong value."""
    actions = list(actions)
    for _ in range(draw.choice([0, 1, 1, 1, 2, 4])):
        at = draw.randrange(len(actions)) if actions else 0
        match draw.choice(["drop", "repeat", "move", "borrow", "value"]) if actions else "borrow":
            case "drop":
                del actions[at]
            case "repeat":
                actions.append(actions[at])
            case "move":
                actions.insert(0, actions.pop(at))
            case "borrow":
                actions.insert(at, draw.choice(others))
            case "value":
                party, name, arguments = actions[at]
                key = draw.choice([*arguments] or ["unknown"])
                borrowed = [other[key] for _, _, other in others if key in other]
                value = draw.choice([None, 1.0, "x", *draw.choices(borrowed or [0], k=4)])
                actions[at] = party, name, arguments | {key: value}
    return actions


def compare_with_upstream(domain, seeds, task_file=None):
    world = world_of(domain, task_file)
    tasks = json.loads(gzip.decompress(task_file.read_bytes())) if task_file else written_tasks(domain)
    others = [action for task in world.entries for action in gold(world, task)[0]]
    others += [("user", name, {}) for name in world.domain.tools["user"]] * 5
    rewards = []
    for seed in seeds:
        draw = random.Random(seed)
        written = draw.choice(tasks)
        actions, said = gold(world, written["id"])
        actions, said = perturbed(actions, others, draw), draw.choice([said, said, said, "Goodbye."])
        attempt = acted(world, written["id"], actions, said)
        results = [(message.content, message.error) for message in attempt.messages if message.role == "tool"]
        rewards.append(Tau2Truth(world).passes_checks(attempt))
        assert (results, rewards[-1]) == upstream_verdict(domain, written, actions, said), seed
    return rewards


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize(("domain", "count"), [("airline", 15), ("retail", 20), ("telecom", 300)])
def test_random_actions_get_upstreams_results_and_rewards(domain, count):
    assert set(compare_with_upstream(domain, range(count))) == {True, False}


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize("domain", ["airline", "retail"])
def test_random_actions_on_the_corrected_tasks_do_too(domain):
    task_file = shared(f"data/tau2/{domain}_tasks_v1.0.1.json.gz")
    assert set(compare_with_upstream(domain, range(100, 110), task_file)) == {True, False}


@pytest.mark.parametrize("domain", DOMAINS)
def test_no_action_reaches_the_shared_database(domain):
    world = world_of(domain)
    for task in world.entries:
        acted(world, task, gold(world, task)[0])
    untouched, ours = upstream(f"domains.{domain}.environment").get_environment(), world.domain.new_environment()
    assert (ours.get_db_hash(), ours.get_user_db_hash()) == (untouched.get_db_hash(), untouched.get_user_db_hash())
