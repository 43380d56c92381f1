"""A PushT controller written for this project, not evolved, and with its constants untuned.

It picks the spot on the T whose push best reduces the pose error, circles round to that spot and pushes.
Points are complex numbers in the block's frame, measured from its centre of mass.
"""

import cmath
import math
from typing import Any

ANGLE_WEIGHT = 50.0  # the distance that is as bad as one radian of error
LOYALTY = 2.0  # how many times better another spot must be before the pusher leaves this one
ORBIT_RADIUS = 110.0  # how wide the pusher circles the block
ORBIT_STEP = 0.8  # radians ahead that it aims while circling
ORBIT_SLACK = 20.0  # this far inside the orbit, it backs out before it circles
LANE_WIDTH = 20.0  # how far off a spot's line it may be and still push
PUSH_GAIN = 0.5  # depth of a push for each unit of error
MAX_PUSH = 20.0  # the deepest push
APPROACH_STEP = 40.0  # how far ahead it aims while closing in
GOOD_ENOUGH = 3.0  # it rests when no push would remove more error than this


def act(observation: dict[str, Any], memory: dict[str, Any]) -> list[float]:
    centre, turn = frame(observation["block"])
    goal_centre, goal_turn = frame(observation["goal"])
    pusher = (complex(*observation["pusher"]) - centre) / turn
    shift, twist = (goal_centre - centre) / turn, cmath.phase(goal_turn / turn)

    best, best_gain, best_depth = None, GOOD_ENOUGH, 0.0
    for spot, inward, spin, resistance, give in SPOTS:
        pull = shift.real * inward.real + shift.imag * inward.imag + twist * spin
        gain = pull / resistance * (LOYALTY if spot == memory.get("spot") else 1)
        if gain > best_gain:
            best, best_gain, best_depth = (spot, inward), gain, pull * give

    aim = pusher
    if best:
        memory["spot"] = best[0]
        aim = move(pusher, *best, min(MAX_PUSH, PUSH_GAIN * best_depth))
    target = centre + aim * turn
    return [target.real, target.imag]


def frame(pose: list[float]) -> tuple[complex, complex]:
    """A pose's centre of mass and rotation."""
    turn = cmath.rect(1, pose[2])
    return complex(pose[0], pose[1]) + 45j * turn, turn


def move(pusher: complex, spot: complex, inward: complex, depth: float) -> complex:
    """Push if lined up with the spot, or else work round to its line."""
    offset = (pusher - spot) / inward
    if offset.real < 10 and abs(offset.imag) < LANE_WIDTH:
        return spot + inward * min(depth, offset.real + APPROACH_STEP)
    if abs(pusher) < ORBIT_RADIUS - ORBIT_SLACK:
        return cmath.rect(ORBIT_RADIUS, cmath.phase(pusher))
    entry = spot - inward * max(0, ORBIT_RADIUS + (spot / inward).real)
    ahead = cmath.phase(entry * pusher.conjugate())
    return cmath.rect(ORBIT_RADIUS, cmath.phase(pusher) + max(-ORBIT_STEP, min(ORBIT_STEP, ahead)))


def describe(point: complex, inward: complex) -> tuple[complex, complex, float, float, float]:
    """Where the pusher stands to touch this point, and how a frictionless push there moves the block."""
    lever = (point.conjugate() * inward).imag
    turning = lever / 3000  # the block's moment of inertia
    resistance = math.hypot(1, ANGLE_WEIGHT * turning)
    give = (1 + lever * turning) / resistance**2
    return point - 15 * inward, inward, ANGLE_WEIGHT**2 * turning, resistance, give


SPOTS = [
    *(describe(complex(x, -45), 1j) for x in (-45, 0, 45)),  # the top of the bar
    *(describe(complex(45 * side, -15), -1j) for side in (-1, 1)),  # under the bar
    *(describe(complex(60 * side, -30), -side) for side in (-1, 1)),  # the ends of the bar
    *(describe(complex(15 * side, y), -side) for side in (-1, 1) for y in (10, 60)),  # the sides of the stem
    describe(75j, -1j),  # the foot of the stem
]
