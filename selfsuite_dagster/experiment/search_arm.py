"""An arm of the search loop: a start, a proposer and a judge."""

from typing import Literal

from pydantic import Field

from selfsuite_dagster.experiment.arm import Arm


class SearchArm(Arm):
    start: Literal["cold", "warm"] = "cold"
    rounds: int = Field(40, ge=0)


SEARCH_PRESETS: dict[str, SearchArm] = {"jet": SearchArm(regime="source-labelled")}
