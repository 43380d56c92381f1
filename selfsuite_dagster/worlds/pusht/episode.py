"""One PushT episode: gym-pusht's scene, stepped through the same states as its own loop at a fraction of the cost."""

import math
import os

from pydantic import JsonValue

from selfsuite_dagster.records.base import seeded
from selfsuite_dagster.worlds.programs import Episode, InvalidAction

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # or importing it prints into a command's JSON

from gym_pusht.envs.pusht import PushTEnv
from pymunk._chipmunk_cffi import lib as chipmunk

TABLE = 512.0
GOAL = (256.0, 256.0, math.pi / 4)
TARGET_DAMPING = 0.2
CENTRE_OF_MASS = 45.0
"""How far down the T's stem it lies."""


def target_scene(seed: int) -> PushTEnv:
    """gym-pusht's default reset for this seed, with damping."""
    scene = PushTEnv(damping=TARGET_DAMPING)
    scene.reset(seed=seed)
    return scene


def source_scene(seed: int) -> PushTEnv:
    """No damping, the block within 30 units and 0.4 radians of the goal, and the pusher clear of it."""
    draw = seeded("pusht source", seed).uniform
    x, y, angle = (centre + draw(-spread, spread) for centre, spread in zip(GOAL, (30, 30, 0.4), strict=True))
    centre_x, centre_y = x - CENTRE_OF_MASS * math.sin(angle), y + CENTRE_OF_MASS * math.cos(angle)
    bearing = draw(-math.pi, math.pi)
    pusher = centre_x + 120 * math.cos(bearing), centre_y + 120 * math.sin(bearing)
    scene = PushTEnv()
    # A reset places the block upright and then turns it about its centre of mass.
    scene.reset(seed=seed, options={"reset_to_state": [*pusher, centre_x, centre_y - CENTRE_OF_MASS, angle]})
    return scene


class PushTEpisode(Episode):
    """It always runs to the step limit, since ending at success would tell the coverage."""

    def __init__(self, scene: PushTEnv, max_steps: int) -> None:
        self._scene = scene
        self._steps_left = max_steps
        self._substeps = range(int(1 / (scene.dt * scene.control_hz)))
        for shape in scene.space.shapes:
            shape.collision_type = 1  # gym-pusht counts the contacts of type 0 in a Python callback
        self._observe()

    def step(self, action: JsonValue) -> None:
        self._drive_pusher(*_point_on_table(action))
        self._steps_left -= 1
        self._observe()

    def end_state(self) -> JsonValue:
        return {"block": self._block_pose()}

    def _drive_pusher(self, x: float, y: float) -> None:
        """gym-pusht's PD control, straight on Chipmunk: pymunk's wrappers cost several times the physics."""
        scene = self._scene
        pusher, space, k_p, k_v, dt = scene.agent._body, scene.space._space, scene.k_p, scene.k_v, scene.dt
        velocity = chipmunk.cpBodyGetVelocity(pusher)
        vx, vy = velocity.x, velocity.y
        for _ in self._substeps:
            position = chipmunk.cpBodyGetPosition(pusher)
            velocity.x = vx = vx + (k_p * (x - position.x) - k_v * vx) * dt
            velocity.y = vy = vy + (k_p * (y - position.y) - k_v * vy) * dt
            chipmunk.cpBodySetVelocity(pusher, velocity)
            chipmunk.cpSpaceStep(space, dt)

    def _observe(self) -> None:
        pusher = chipmunk.cpBodyGetPosition(self._scene.agent._body)
        self.observation = {"pusher": [pusher.x, pusher.y], "block": self._block_pose(), "goal": [*GOAL]}
        self.done = self._steps_left <= 0

    def _block_pose(self) -> JsonValue:
        block = self._scene.block._body
        position = chipmunk.cpBodyGetPosition(block)
        return [position.x, position.y, chipmunk.cpBodyGetAngle(block) % math.tau]


def _point_on_table(action: JsonValue) -> tuple[float, float]:
    if isinstance(action, list) and len(action) == 2:
        x, y = action
        if isinstance(x, (float, int)) and isinstance(y, (float, int)) and abs(x) < math.inf and abs(y) < math.inf:
            return min(max(x, 0.0), TABLE), min(max(y, 0.0), TABLE)
    raise InvalidAction(f"An action is [x, y], two finite numbers, not {action!r:.80}.")
