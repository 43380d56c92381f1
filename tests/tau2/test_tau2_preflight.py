"""What is wrong with one world is refused before any other world pays for a call."""

import pytest

from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import selfsuite, write_experiment
from tests.support.tau2_script import campaign
from tests.support.tau2_worlds import write_tasks, written_tasks


@pytest.mark.parametrize(
    ("criteria", "message"),
    [
        ({"actions": [{"name": "teleport", "arguments": {}}]}, "has no function 'teleport'"),
        ({"nl_assertions": ["It is polite."], "reward_basis": ["NL_ASSERTION"]}, "roles.scorer.name"),
    ],
)
def test_tasks_that_cannot_be_scored_cost_nothing(tmp_path, criteria, message):
    tasks = write_tasks(tmp_path, [written_tasks("airline")[0] | {"evaluation_criteria": criteria}])
    airline = {"kind": "tau2", "domain": "airline", "onboarding_tasks": 0}
    worlds = {"good": airline | {"tasks_per_repeat": 1}, "bad": airline | {"tasks": tasks}}
    with ScriptedEndpoint(campaign) as endpoint:
        roles = {role: {"name": "scripted", "base_url": endpoint.base_url} for role in ("agent", "customer")}
        result = selfsuite("run", write_experiment(tmp_path, model=None, roles=roles, worlds=worlds, arms=["plain"]))
    assert (result.exit_code, len(endpoint.requests)) == (2, 0) and message in result.output
