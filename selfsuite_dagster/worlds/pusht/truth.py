"""PushT's ground truth: the share of the goal that the block covers at the end."""

import math
from functools import cache
from typing import Any, cast

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.worlds.protocol import World
from selfsuite_dagster.worlds.truth import Truth

_OUTLINE = ((-60, 0), (60, 0), (60, 30), (15, 30), (15, 120), (-15, 120), (-15, 30), (-60, 30))


class FinalCoverage(Truth):
    success_threshold = 0.95

    def fingerprint(self, task: str) -> str:
        return code_digest("worlds/pusht/truth.py")

    async def reward(self, attempt: Attempt, model: Model) -> float:
        return coverage(*cast(dict[str, list[float]], attempt.end_state)["block"])


def coverage(x: float, y: float, angle: float) -> float:
    return min(1.0, float(_goal().intersection(_tee(x, y, angle)).area / _goal().area))


@cache
def _goal() -> Any:
    return _tee(256, 256, math.pi / 4)


def _tee(x: float, y: float, angle: float) -> Any:
    import shapely

    cos, sin = math.cos(angle), math.sin(angle)
    return shapely.polygons([(x + u * cos - v * sin, y + u * sin + v * cos) for u, v in _OUTLINE])


def load(world: World) -> Truth:
    return FinalCoverage()
