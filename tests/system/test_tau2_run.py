"""The three arms on the three domains, over HTTP."""

from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import selfsuite, selfsuite_json, write_experiment
from tests.support.tau2_script import campaign
from tests.support.tau2_worlds import DOMAINS

ARMS = ["plain", "selfsuite", "selfsuite_calibrated"]


def test_three_arms_run_on_three_domains_with_a_clean_audit(tmp_path):
    sizes = {"kind": "tau2", "group": "tau2", "tasks_per_repeat": 3, "onboarding_tasks": 6}
    worlds = {domain: {"domain": domain, **sizes} for domain in DOMAINS}
    with ScriptedEndpoint(campaign) as endpoint:
        model = {"name": "scripted", "base_url": endpoint.base_url}
        file = write_experiment(tmp_path, model=model, worlds=worlds, arms=ARMS)
        result = selfsuite("run", file)
        assert result.exit_code == 0, result.output
        paid = len(endpoint.requests)
        assert selfsuite("run", file).exit_code == 0
        assert len(endpoint.requests) == paid

    counts = selfsuite_json("sql", file, "select arm, world, count(reward) as n from outcomes group by all")
    assert {(row["arm"], row["world"]): row["n"] for row in counts} == {(a, d): 6 for a in ARMS for d in DOMAINS}
    audit = selfsuite_json("audit", file)
    assert audit["violations"] == []
    assert [arm["regime"] for arm in audit["arms"]] == ["label-free", "label-free", "expert-onboarded"]
    results = [m["content"] for request in endpoint.requests for m in request["messages"] if m["role"] == "tool"]
    assert results
    assert not [text for text in results if text.startswith("Error")]
