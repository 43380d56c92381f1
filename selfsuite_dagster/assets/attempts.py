"""What every asset that runs the agent declares."""

from collections.abc import Mapping

from selfsuite_dagster.agents.attempter import Attempter, attempt_settings, attempter_for
from selfsuite_dagster.assets.step import Inputs, Place
from selfsuite_dagster.experiment.model import Role

ATTEMPT_ROLES: tuple[Role, ...] = ("agent", "customer")


def attempter(inputs: Inputs) -> Attempter:
    return attempter_for(inputs.world, inputs.world_settings, inputs.model, inputs.experiment.folder)


def tasks_at_once(place: Place) -> int:
    """Enough to keep every call slot busy while some tasks run their tools."""
    return 2 * place.experiment.concurrency


def agent_settings(place: Place) -> Mapping[str, object]:
    return attempt_settings(place.world, place.world_settings, place.experiment.folder)


def opening_settings(place: Place) -> Mapping[str, object]:
    """Those on which a task's first message depends, which is spoken before the agent acts."""
    settings = agent_settings(place)
    return {name: settings.get(name) for name in ("world", "agent code", "customer prompt", "task_view")}
