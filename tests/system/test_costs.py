"""The costs asset and `selfsuite plan`, on an experiment that runs over HTTP."""

import random
from collections import Counter

import pytest

from selfsuite_dagster.assets.project import Project
from tests.support.endpoint import PASSING_FAULTS, ScriptedEndpoint, as_message, error
from tests.support.experiments import selfsuite, selfsuite_json, write_experiment
from tests.support.reruns import refresh, steady

USAGE = {"prompt_tokens": 3000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 1000}}
PRICE = {"input": 2, "cached_input": 1, "output": 50}
A_CALL = 0.01


def metered(request):
    if "temperature" in request:
        return error(400, "Unsupported parameter: 'temperature'")
    return {**as_message(steady(request)), "usage": USAGE}


@pytest.fixture
def endpoint():
    with ScriptedEndpoint(metered) as endpoint:
        yield endpoint


def experiment(folder, endpoint, price=PRICE, **keys):
    return write_experiment(folder, model={"name": "scripted", "base_url": endpoint.base_url, "price": price}, **keys)


def ran(file):
    project = Project.open(file)
    assert [each.error for each in refresh(project).values() if each.receipt is None] == []
    return project


def paid(endpoint):
    return sum("temperature" not in request for request in endpoint.requests)


def test_each_arm_costs_what_it_would_alone_and_a_new_price_needs_no_call(tmp_path, endpoint):
    alone = {}
    for arm in ("plain", "selfsuite"):
        ran(experiment(tmp_path / arm, endpoint, arms=[arm]))
        alone[arm] = paid(endpoint)
        endpoint.requests.clear()
    project = ran(experiment(tmp_path, endpoint))
    costs = project.current("costs")
    assert {arm.arm: arm.spend.calls for arm in costs.arms} == alone
    assert costs.spent == costs.shared
    assert costs.spent.calls == paid(endpoint) < sum(alone.values())
    assert costs.spent.usd == pytest.approx(A_CALL * paid(endpoint))
    assert (costs.spent.cached_tokens, costs.spent.reasoning_tokens) == (1000 * paid(endpoint), None)
    assert any("refused temperature" in notice for notice in costs.notices)
    by_arm = Counter()
    for row in costs.by_role:
        by_arm[row.arm] += row.spend.calls
    assert by_arm == alone
    assert {row.role for row in costs.by_role if row.arm == "plain"} == {"agent", "customer"}
    for arm in costs.arms:
        scores = [project.current(*address) for address in project.graph.addresses_of(f"scores/{arm.arm}")]
        assert arm.solved == sum(task.attempts[task.kept].success for each in scores for task in each.tasks)
        assert arm.usd_per_solved == pytest.approx(arm.spend.usd / arm.solved)

    endpoint.requests.clear()
    doubled = ran(experiment(tmp_path, endpoint, {name: 2 * price for name, price in PRICE.items()})).current("costs")
    assert doubled.spent.usd == pytest.approx(2 * costs.spent.usd)
    fewer = ran(experiment(tmp_path, endpoint, repeats=1)).current("costs")
    assert fewer.shared.calls < fewer.spent.calls == costs.spent.calls
    assert not endpoint.requests


def test_a_run_with_a_fifth_of_its_calls_failing_stores_the_same_results(tmp_path, endpoint):
    def contents(project):
        arms = [address for address in project.graph.addresses if not project.graph.steps[address.asset].table]
        return {address: project.resources.store.current(address).content for address in arms}

    endpoint.script = steady
    clean = ran(experiment(tmp_path / "clean", endpoint))
    needed, draw = len(endpoint.requests), random.Random(0)
    endpoint.script = lambda request: draw.choice(PASSING_FAULTS) if draw.random() < 0.2 else steady(request)
    shaken = ran(experiment(tmp_path / "shaken", endpoint))
    assert len(endpoint.requests) > 2.1 * needed
    assert contents(shaken) == contents(clean)
    assert shaken.current("costs").spent == clean.current("costs").spent


def test_a_budget_stops_a_run_with_exit_3_and_no_key_is_stored(tmp_path, endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", "a-very-secret-key")
    model = {"name": "scripted", "base_url": endpoint.base_url, "api_key_env": "MY_KEY"}
    keys = {"arms": ["plain"], "concurrency": 2}
    refused = selfsuite("run", write_experiment(tmp_path, model=model, budget_usd=0.1, **keys))
    assert (refused.exit_code, endpoint.requests) == (2, [])

    model["price"] = PRICE
    stopped = selfsuite("run", write_experiment(tmp_path, model=model, budget_usd=0.095, **keys))
    assert stopped.exit_code == 3
    assert "budget" in stopped.output
    assert 10 <= paid(endpoint) <= 11

    endpoint.script = lambda request: error(401, "Wrong key: a-very-secret-key")
    file = write_experiment(tmp_path, model=model, budget_usd=100, **keys)
    turned_away = selfsuite("run", file)
    assert turned_away.exit_code == 3
    assert "refused the key: HTTP 401: Wrong key: [secret]" in turned_away.output

    endpoint.script = metered
    assert selfsuite("run", file).exit_code == 0
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"a-very-secret-key" in path.read_bytes()]


def test_the_plan_spends_nothing_and_its_range_narrows_with_history(tmp_path, endpoint):
    keys = {"worlds": {"desk": {"kind": "helpdesk", "tasks_per_repeat": 6}}, "budget_usd": 100}

    def plan_then_run(repeats):
        endpoint.requests.clear()
        file = experiment(tmp_path, endpoint, repeats=repeats, **keys)
        plan = selfsuite_json("plan", file)
        assert not endpoint.requests
        behind = Counter(row["asset"] for row in selfsuite_json("status", file) if row["state"] != "fresh")
        assert {row["asset"]: row["partitions"] for row in plan["assets"]} == behind
        ran(file)
        (fewest, most), (cheapest, dearest) = plan["total"]["calls"], plan["total"]["usd"]
        assert fewest <= paid(endpoint) <= most
        assert cheapest <= A_CALL * paid(endpoint) <= dearest
        return dearest / cheapest

    assert plan_then_run(repeats=2) > 10 * plan_then_run(repeats=4)
    assert "would make no calls" in selfsuite("plan", tmp_path / "experiment.yaml").output


def test_the_plan_needs_no_key_and_calls_a_cost_without_a_price_unknown(tmp_path):
    model = {"name": "homemade", "base_url": "http://127.0.0.1:1/v1", "api_key_env": "UNSET_KEY"}
    result = selfsuite("plan", write_experiment(tmp_path, model=model))
    assert result.exit_code == 0
    assert "unknown" in result.output
    assert "$" not in result.output
