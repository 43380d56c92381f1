"""The paper's campaigns, cut down, on real tau2 and a real AppWorld server against a scripted endpoint."""

import json

import pytest

from selfsuite_dagster.assets.project import Project
from selfsuite_dagster.experiment.file import read_yaml
from tests.support import appworld, tau2_script
from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import selfsuite, selfsuite_json
from tests.support.shared import REPOSITORY


def expected_regime(arm):
    if "oracle" in arm:
        return "oracle"
    return "expert-onboarded" if "warm" in arm or "calibrated" in arm else "label-free"


def cut_down(campaign, folder, base_url):
    keys = json.loads(json.dumps(read_yaml(REPOSITORY / f"examples/campaign_{campaign}.yaml")))
    keys["repeats"] = min(2, keys["repeats"])
    overrides = [arm for arm in keys["arms"].values() if "model" in arm] if isinstance(keys["arms"], dict) else []
    for model in [keys["model"], *(arm["model"] for arm in overrides)]:
        model |= {"base_url": base_url, "api": "chat"}
        model.pop("api_key_env", None)
    for world in keys["worlds"].values():
        world |= {"tasks_per_repeat": 2, "onboarding_tasks": min(3, world.get("onboarding_tasks", 10))}
        if world["kind"] == "appworld":
            world |= appworld.appworld_settings(servers=1)
    if "coevolution" in keys["arms"]:
        keys["arms"]["coevolution"]["revise_every"] = 1
    (folder / "campaign.yaml").write_text(json.dumps(keys))
    return folder / "campaign.yaml"


@pytest.mark.parametrize(("campaign", "arms"), [("a", 16), ("b", 10), ("c", 6), ("d", 1)])
def test_a_campaign_runs_and_each_arm_has_its_regime(tmp_path, campaign, arms):
    with ScriptedEndpoint(lambda request: appworld.agent_turn(request) or tau2_script.campaign(request)) as endpoint:
        file = cut_down(campaign, tmp_path, endpoint.base_url)
        result = selfsuite("run", file)
    assert result.exit_code == 0, result.output

    experiment = Project.open(file).experiment
    scored = selfsuite_json("sql", file, "select arm, count(reward) as tasks from outcomes group by arm")
    assert {row["arm"]: row["tasks"] for row in scored} == {
        name: 2 * experiment.repeats * len(experiment.worlds_of(arm)) for name, arm in experiment.arms.items()
    }
    audit = selfsuite_json("audit", file)
    assert len(audit["arms"]) == arms
    assert {each["arm"]: each["regime"] for each in audit["arms"]} == {
        arm: expected_regime(arm) for arm in experiment.arms
    }
    if campaign == "c":
        models = selfsuite_json(
            "sql", file, "select distinct role, model from calls where role in ('agent', 'customer')"
        )
        assert sorted((row["role"], row["model"]) for row in models) == [
            ("agent", "claude-opus-4-8"),
            ("agent", "gpt-5.5"),
            ("customer", "gpt-5.5"),
        ]
