"""The memory: what an arm carries from task to task."""

from selfsuite_dagster.deploy.setup import Setup
from selfsuite_dagster.memory.ace import PlaybookMemory
from selfsuite_dagster.memory.lessons import LessonMemory
from selfsuite_dagster.memory.protocol import Memory
from selfsuite_dagster.records.memory import Lessons, Playbook


def memory_of(setup: Setup) -> Memory | None:
    match setup.arm.memory:
        case "none":
            return None
        case "lessons":
            assert setup.suite is not None
            return LessonMemory(setup.arm, setup.suite.families, setup.materials, setup.lessons or Lessons())
        case "playbook":
            return PlaybookMemory(setup.arm, setup.materials, setup.playbook or Playbook())
