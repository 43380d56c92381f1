"""An exact judge for PushT, written for this project and not evolved.

It rebuilds the final coverage from the poses that a trajectory shows, and asks no model.
"""

import cmath
import math
from typing import Any

BOXES = ((-60, 60, 0, 30), (-15, 15, 30, 120))  # the T's bar and stem: least and most x, least and most y


def extract(trajectory: dict[str, Any]) -> dict[str, float]:
    last = trajectory["final_observation"]
    first = trajectory["steps"][0]["observation"] if trajectory["steps"] else last
    (x, y, angle), (goal_x, goal_y, goal_angle) = last["block"], last["goal"]
    # In the goal's frame, the goal's boxes lie along the axes.
    shift = complex(x - goal_x, y - goal_y) * cmath.rect(1, -goal_angle)
    turn = cmath.rect(1, angle - goal_angle)
    parts = [[shift + corner * turn for corner in corners(*box)] for box in BOXES]
    covered = sum(area(inside(part, *box)) for part in parts for box in BOXES)
    return {
        "coverage": min(1.0, covered / sum(map(area, parts))),
        "distance": abs(shift + 45j * turn - 45j),
        "angle": abs(cmath.phase(turn)),
        "moved": math.dist(first["block"], last["block"]),
    }


def assess(evidence: dict[str, float]) -> dict[str, Any]:
    return {}


def adjust(evidence: dict[str, float], assessment: dict[str, Any]) -> dict[str, Any]:
    failure, repair = diagnose(evidence)
    reason = "The block covers {coverage:.0%} of the goal, {distance:.0f} units and {angle:.2f} radians off."
    return {
        "score": evidence["coverage"],
        "passed": failure == "none",
        "failure": failure,
        "reason": reason.format(**evidence),
        "repair": repair,
    }


def diagnose(evidence: dict[str, float]) -> tuple[str, str]:
    if evidence["coverage"] >= 0.95:
        return "none", ""
    if evidence["moved"] < 1:
        return "block never moved", "Get behind the block and push it."
    if evidence["distance"] > 40:
        return "far from the goal", "Push the block's centre towards the goal's, and spend fewer steps circling."
    if evidence["angle"] > 0.3:
        return "wrong angle", "Turn the block by pushing near the end of its bar or stem."
    return "nearly aligned", "Finish with smaller pushes, and let go before the block overshoots."


def corners(left: float, right: float, low: float, high: float) -> list[complex]:
    return [complex(left, low), complex(right, low), complex(right, high), complex(left, high)]


def inside(polygon: list[complex], left: float, right: float, low: float, high: float) -> list[complex]:
    """Clip a convex polygon to a box, one side at a time."""
    for facing, limit in ((1, right), (-1, -left), (-1j, high), (1j, -low)):
        kept = []
        for start, end in edges(polygon):
            before, after = limit - (start * facing).real, limit - (end * facing).real
            if before >= 0:
                kept.append(start)
            if before * after < 0:
                kept.append(start + (end - start) * before / (before - after))
        polygon = kept
    return polygon


def area(polygon: list[complex]) -> float:
    return abs(sum((start.conjugate() * end).imag for start, end in edges(polygon))) / 2


def edges(polygon: list[complex]) -> list[tuple[complex, complex]]:
    return list(zip(polygon, polygon[1:] + polygon[:1], strict=True))
