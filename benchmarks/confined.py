"""How fast confined programs run: PushT against a plain gym-pusht loop, and WebShop in episodes a second.

    python -m benchmarks.confined [WEBSHOP_DATA_FOLDER]

Each figure is the median of three runs of the seed program on 500 target tasks. CPU time includes the workers'.
"""

import asyncio
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from selfsuite_dagster.evolution.judges import written_judge
from selfsuite_dagster.evolution.runs import Runner
from selfsuite_dagster.evolution.sandbox import check_confinement
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.llm.client import Client
from selfsuite_dagster.llm.journal import Journal
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.worlds.pusht.world import PushT
from selfsuite_dagster.worlds.webshop import world as webshop

EPISODES = 500


def report(name, work):
    walls, cpus = [], []
    for _ in range(3):
        wall, cpu = time.perf_counter(), sum(os.times()[:4])
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(sum(os.times()[:4]) - cpu)
    wall, cpu = median(walls), median(cpus)
    print(f"{name:36} {wall:6.2f} s wall {cpu:6.2f} s CPU {EPISODES / wall:6.0f} episodes a second", flush=True)


def confined(world, judge=None):
    async def run(folder):
        tasks = [task for task in world.tasks() if task.pool == "target"][:EPISODES]
        assert len(tasks) == EPISODES
        client = Client(Journal(folder))
        made = await Runner(world, tasks).run(world.kit().seed_program, judge, Model(client, {}), strict=True)
        await client.close()
        assert len(made.outcomes) == EPISODES, made.error

    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(run(Path(folder)))


def plain_gym_loop(world):
    import gym_pusht  # noqa: F401
    import gymnasium

    program = {}
    exec(world.kit().seed_program, program)
    scene = gymnasium.make("gym_pusht/PushT-v0", obs_type="state", damping=0.2)
    for seed in range(EPISODES):
        (state, _), memory = scene.reset(seed=seed), {}
        for _ in range(world.max_steps):
            seen = {
                "pusher": state[:2].tolist(),
                "block": state[2:].tolist(),
                "goal": scene.unwrapped.goal_pose.tolist(),
            }
            state, *_ = scene.step(program["act"](seen, memory))


def main(webshop_data=None):
    check_confinement()
    pusht = PushT(EPISODES, max_steps=100)
    report("PushT, plain gym-pusht loop", lambda: plain_gym_loop(pusht))
    report("PushT, confined", lambda: confined(pusht))
    report("PushT, confined and judged", lambda: confined(pusht, written_judge(pusht)))
    if webshop_data:
        with tempfile.TemporaryDirectory() as folder:
            options = webshop.Options(data=Path(webshop_data).resolve(), goals_per_product=20)
            shop = webshop.load(options, WorldSettings(kind="webshop"), Path(folder))
            shop.tasks()  # builds the index
            report("WebShop, confined", lambda: confined(shop))


if __name__ == "__main__":
    main(*sys.argv[1:])
