import math
import random
import statistics
import subprocess
import sys
from pathlib import Path

import gym_pusht  # noqa: F401  (registers the environment)
import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.candidate import Judgement, Outcome
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds import extras
from selfsuite_dagster.worlds.programs import InvalidAction
from selfsuite_dagster.worlds.pusht import truth
from selfsuite_dagster.worlds.pusht.episode import GOAL, source_scene
from selfsuite_dagster.worlds.pusht.world import Options, load
from tests.support.kits import defined_by, play


def pusht(**settings):
    return load(Options(tasks_per_pool=20), WorldSettings(kind="pusht", **settings), Path())


WORLD = pusht()
SOURCE, TARGET = WORLD.tasks()[:20], WORLD.tasks()[20:]
SEED = defined_by(WORLD.kit().seed_program)["act"]
JUDGE = defined_by(WORLD.kit().written_judge)


def judged(trajectory):
    evidence = JUDGE["extract"](trajectory)
    return Judgement(**JUDGE["adjust"](evidence, JUDGE["assess"](evidence)))


def flailing(seed):
    draw = random.Random(seed).uniform
    return lambda observation, memory: [min(512, max(0, at + draw(-90, 90))) for at in observation["block"][:2]]


def upstream_start(task):
    if task.pool == "source":
        return source_scene(int(task.setup))
    env = gymnasium.make("gym_pusht/PushT-v0", obs_type="state", damping=0.2).unwrapped
    env.reset(seed=int(task.setup))
    return env


@pytest.mark.anyio
@pytest.mark.parametrize("task", [*SOURCE[:4], *TARGET[:8]], ids=lambda task: task.id)
@pytest.mark.parametrize("controller", ["seed", "flailing"])
async def test_every_state_and_the_final_coverage_are_gym_pushts(task, controller):
    episode, env = WORLD.start(task), upstream_start(task)
    trajectory = play(episode, SEED if controller == "seed" else flailing(task.id))

    states = [env.get_obs().tolist()]
    for step in trajectory["steps"]:
        state, *_, info = env.step(np.clip(step["action"], 0, 512))
        states.append(state.tolist())

    seen = [*(step["observation"] for step in trajectory["steps"]), trajectory["final_observation"]]
    assert [observation["pusher"] + observation["block"] for observation in seen] == states
    assert states[0][2:] != states[-1][2:]
    attempt = Outcome(task=task.id, end_state=episode.end_state()).as_attempt()
    assert await truth.load(WORLD).reward(attempt, None) == pytest.approx(info["coverage"], abs=1e-9)
    assert judged(trajectory).score == pytest.approx(info["coverage"], abs=1e-9)


@given(st.floats(130, 380), st.floats(130, 380), st.floats(0, math.tau))
def test_the_written_judge_is_exact_at_any_pose(x, y, angle):
    trajectory = {"steps": [], "final_observation": {"block": [x, y, angle], "goal": GOAL}}
    assert judged(trajectory).score == pytest.approx(truth.coverage(x, y, angle), abs=1e-9)


@pytest.mark.parametrize(
    ("pose", "failure"),
    [
        (GOAL, "none"),
        ((100, 100, 0), "block never moved"),
        ((400, 100, 0.8), "far from the goal"),
        ((256, 256, 1.3), "wrong angle"),
        ((262, 256, 0.8), "nearly aligned"),
    ],
)
def test_the_written_judge_names_the_failure(pose, failure):
    start = {"observation": {"block": (100, 100, 0)}}
    judgement = judged({"steps": [start], "final_observation": {"block": pose, "goal": GOAL}})
    assert (judgement.failure, judgement.passed) == (failure, failure == "none")


def test_source_tasks_start_near_the_goal():
    for task in SOURCE:
        x, y, angle = WORLD.start(task).observation["block"]
        assert max(abs(x - 256), abs(y - 256)) <= 30 and abs(angle - math.pi / 4) <= 0.4
    assert source_scene(0).space.damping == 0


def test_nothing_shown_tells_of_success():
    trajectories = [play(WORLD.start(task), SEED) for task in SOURCE]
    assert any(judged(trajectory).score > 0.95 for trajectory in trajectories)
    assert {len(trajectory["steps"]) for trajectory in trajectories} == {100}
    assert {key for each in trajectories for step in each["steps"] for key in step["observation"]} == {
        "pusher",
        "block",
        "goal",
    }


def test_the_seed_controller_does_better_than_standing_still():
    def mean_coverage(act):
        return statistics.mean(judged(play(WORLD.start(task), act)).score for task in TARGET)

    assert mean_coverage(SEED) > mean_coverage(lambda observation, memory: observation["pusher"]) + 0.2


@pytest.mark.parametrize("action", [[math.nan, 1], [1, math.inf], [1], [1, 2, 3], ["1", "2"], [None, 1], "up", None])
def test_what_is_no_point_is_refused(action):
    with pytest.raises(InvalidAction, match="two finite numbers"):
        WORLD.start(TARGET[0]).step(action)


def test_a_point_off_the_table_is_moved_to_its_edge():
    wild, tame = WORLD.start(TARGET[0]), WORLD.start(TARGET[0])
    wild.step([-1e300, 10**400])
    tame.step([0, 512])
    assert wild.observation == tame.observation


def test_the_step_limit_is_a_setting_and_part_of_the_fingerprint():
    short = pusht(max_steps=7)
    assert len(play(short.start(TARGET[0]), SEED)["steps"]) == 7
    assert short.fingerprint != WORLD.fingerprint


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(BadInput, match=r"selfsuite-dagster\[pusht\]"):
        pusht()


def test_missing_system_libraries_are_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(BadInput, match="libgl1"):
        WORLD.materials()


def test_listing_tasks_loads_no_physics_and_an_episode_prints_nothing():
    code = """
import sys
from selfsuite_dagster.worlds.pusht.world import PushT
world = PushT(1, 1)
world.fingerprint, world.kit()
task = world.tasks()[0]
assert not {"gymnasium", "pymunk", "cv2"} & set(sys.modules)
world.start(task)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b""
