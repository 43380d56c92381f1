"""A world small enough to evolve programs in, and a proposer that reads from a list."""

import json
import math

import pytest

from selfsuite_dagster.evolution.sandbox.selftest import confinement_problem
from selfsuite_dagster.records.task import Materials, Task
from selfsuite_dagster.worlds.programs import Episode, InvalidAction, ProgramKit, ProgramWorld
from tests.support.endpoint import schema_name

needs_confinement = pytest.mark.skipif(bool(confinement_problem()), reason="needs Linux with Landlock and libseccomp")

JUDGE = """
def extract(trajectory):
    return trajectory["steps"][-1]["action"] / trajectory["final_observation"]
def assess(evidence):
    return {}
def adjust(evidence, assessment):
    score = max(0, 1 - abs(evidence - 1))
    return {"score": score, "passed": score == 1, "failure": "off target", "repair": "AIM BETTER"}
"""


def aiming(gain):
    return f"GAIN = {gain}\ndef act(observation, memory):\n    return GAIN * observation\n"


class Shot(Episode):
    def __init__(self, target, steps=1):
        self.observation, self.done, self.actions, self._steps = target, False, [], steps

    def step(self, action):
        if isinstance(action, float) and math.isnan(action):
            raise InvalidAction("NaN is no action.")
        self.actions.append(action)
        self.done = len(self.actions) == self._steps

    def end_state(self):
        return self.actions[-1] / self.observation


class Range(ProgramWorld):
    """Say the number that is shown. A program that multiplies it by a gain earns 1 − |gain − 1|."""

    fingerprint = "range"

    def tasks(self):
        return [Task(id=f"shot-{number}", instruction="Hit it.", setup=str(2**number)) for number in range(4)]

    def materials(self):
        return Materials(summary="A range.", policy="")

    def kit(self):
        return ProgramKit("Return the number.", aiming(0.25), "Closer is better.", JUDGE)

    def start(self, task):
        return Shot(int(task.setup))


class Rewrites:
    """A script whose proposer gives these programs in turn. `others` answers every other request."""

    def __init__(self, *codes, others=None):
        self.codes, self.others, self.prompts = list(codes), others, []

    def __call__(self, request):
        if schema_name(request) != "Rewrite":
            return self.others(request)
        self.prompts.append(text_of(request))
        return json.dumps({"summary": f"rewrite {len(self.prompts)}", "code": self.codes[len(self.prompts) - 1]})


def text_of(request):
    return "\n".join(message["content"] or "" for message in request["messages"])
