import gzip
import json

import pytest

from selfsuite_dagster.worlds.recorded.formats import read_recordings
from selfsuite_dagster.worlds.tau2.truth import Tau2Truth
from selfsuite_dagster.worlds.tau2.world import Tau2World
from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import selfsuite, selfsuite_json, write_experiment
from tests.support.method_script import text_of
from tests.support.models import scripted_model
from tests.support.shared import shared
from tests.support.tau2_script import findings
from tests.support.tau2_worlds import DOMAINS, acted, gold, world_of, write_tasks, written_tasks


def corrected(domain):
    return world_of(domain, shared(f"data/tau2/{domain}_tasks_v1.0.1.json.gz"))


def recorded(domain):
    return json.loads(gzip.decompress(shared(f"data/tau2/{domain}_gpt-4.1.json.gz").read_bytes()))


@pytest.mark.parametrize(
    ("name", "passes", "count"),
    [
        ("airline_gpt-4.1", 10, 20),
        ("airline_gpt-4.1-sft", 13, 20),
        ("retail_gpt-4.1", 34, 40),
        ("retail_gpt-4.1-sft", 34, 40),
        ("telecom_gpt-4.1", 18, 40),
        ("telecom_gpt-4.1-sft", 30, 40),
    ],
)
def test_rescore_reproduces_the_recorded_rewards(name, passes, count):
    rows = selfsuite_json("rescore", shared(f"data/tau2/{name}.json.gz"))
    assert [row["rescored"] for row in rows] == [row["recorded"] for row in rows]
    assert (sum(row["rescored"] for row in rows), len(rows)) == (passes, count)


def test_rescore_looks_at_the_actions_and_not_at_the_recorded_reward(tmp_path):
    results = recorded("telecom")
    for simulation in results["simulations"]:
        simulation["messages"] = simulation["messages"][:2]
    rows = selfsuite_json("rescore", write_tasks(tmp_path, results))
    assert (sum(row["recorded"] for row in rows), sum(row["rescored"] for row in rows)) == (18, 0)


def test_rescore_limits_the_size_of_an_episode_and_not_of_all_together(monkeypatch):
    monkeypatch.setattr("selfsuite_dagster.worlds.recorded.streams.MAX_RECORD_BYTES", 500_000)
    assert len(selfsuite_json("rescore", shared("data/tau2/retail_gpt-4.1.json.gz"))) == 40


def test_rescore_asks_a_model_only_when_one_is_named(tmp_path):
    results = recorded("airline")
    for task in results["tasks"]:
        task["evaluation_criteria"]["reward_basis"].append("NL_ASSERTION")
    file = write_tasks(tmp_path, results)
    unaided = selfsuite("rescore", file, "--json")
    assert [row["rescored"] for row in json.loads(unaided.stdout)].count(None) == 10
    assert "--scorer" in unaided.stderr
    with ScriptedEndpoint(lambda request: findings(request, holds=True)) as endpoint:
        scorer = write_experiment(tmp_path, model={"name": "scripted", "base_url": endpoint.base_url})
        rows = selfsuite_json("rescore", file, "--scorer", scorer)
    assert len(endpoint.requests) == 10
    assert all(row["rescored"] == row["recorded"] for row in rows)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda results: results.pop("info"), "not a tau2 results file"),
        (lambda results: results["info"]["environment_info"].update(domain_name="mock"), "the domain is 'mock'"),
        (lambda results: results["info"]["agent_info"].update(implementation="llm_agent_solo"), "solo mode"),
        (lambda results: results["tasks"].pop(), "not among the file's `tasks`"),
    ],
)
def test_rescore_refuses_what_it_cannot_score(tmp_path, spoil, message):
    results = recorded("airline")
    spoil(results)
    result = selfsuite("rescore", write_tasks(tmp_path, results))
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(("domain", "passes"), [("airline", 19), ("retail", 7), ("telecom", 0)])
def test_doing_nothing_passes_the_known_number_of_tasks(domain, passes):
    world = world_of(domain)
    assert sum(Tau2Truth(world).passes_checks(acted(world, task, [])) for task in world.entries) == passes


@pytest.mark.anyio
@pytest.mark.parametrize(("domain", "count", "asked"), [("airline", 50, 0), ("retail", 114, 40)])
async def test_gold_actions_pass_the_corrected_tasks_and_only_their_basis_calls_the_model(domain, count, asked):
    world, model = corrected(domain), scripted_model(lambda request: findings(request, holds=True))
    attempts = [acted(world, task, *gold(world, task)) for task in world.entries]
    rewards = [await Tau2Truth(world).reward(attempt, model.at(task=attempt.task)) for attempt in attempts]
    assert (rewards, len(model.calls)) == ([1] * count, asked)


@pytest.mark.anyio
async def test_a_statement_that_fails_scores_zero_and_a_skipped_one_is_asked_again():
    world, prompts = corrected("retail"), []
    truth = Tau2Truth(world)
    task = next(task for task in world.entries if truth.statements(task))

    def script(request):
        prompts.append(text_of(request))
        return findings(request, holds=False) if len(prompts) > 1 else '{"findings": []}'

    assert await truth.reward(acted(world, task, *gold(world, task)), scripted_model(script)) == 0
    assert len(prompts) == 2
    assert truth.statements(task)[0] in prompts[0]


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_a_whole_number_written_as_a_float_differs_as_it_does_upstream(tmp_path):
    bags = {"reservation_id": "4WQ150", "nonfree_baggages": 0, "payment_id": "gift_card_3576581"}
    task = written_tasks("airline")[0] | {"evaluation_criteria": {"actions": []}}
    world = Tau2World("airline", write_tasks(tmp_path, [task]))
    attempts = [
        acted(world, task["id"], [("assistant", "update_reservation_baggages", bags | {"total_baggages": total})])
        for total in (5, 5.0, 6)
    ]
    assert [Tau2Truth(world).passes_checks(attempt) for attempt in attempts] == [True, False, False]


def test_an_assertion_that_raises_is_a_failure(tmp_path):
    overdue = {"customer_id": "C1002", "overdue_bill_id": "B1005"}
    check = {"env_type": "assistant", "func_name": "assert_overdue_bill_exists", "arguments": overdue}
    criteria = {"env_assertions": [check], "reward_basis": ["ENV_ASSERTION"]}
    task = {"id": "bill", "user_scenario": {"instructions": "Pay nothing."}, "evaluation_criteria": criteria}
    world = Tau2World("telecom", write_tasks(tmp_path, [task]))
    request = ("assistant", "send_payment_request", {"customer_id": "C1002", "bill_id": "B1005"})
    assert Tau2Truth(world).passes_checks(acted(world, "bill", []))
    assert not Tau2Truth(world).passes_checks(acted(world, "bill", [request]))


@pytest.mark.parametrize("domain", DOMAINS)
def test_no_honest_conversation_holds_a_hidden_text(domain):
    world = world_of(domain)
    truth = Tau2Truth(world)
    hidden = {text for task in world.entries for text in truth.hidden_texts(task)}
    setup = {text for task in world.entries for text in truth.setup_texts(task)}
    paths = [shared(f"data/tau2/{domain}_gpt-4.1{agent}.json.gz") for agent in ("", "-sft")]
    messages = [message for path in paths for one in read_recordings(path) for message in one.transcript.messages]
    public = world.materials().model_dump_json()
    said = public + "\n".join(message.content for message in messages)
    not_the_customer = public + "\n".join(message.content for message in messages if message.role != "user")
    assert not [text for text in hidden if text in said]
    assert not [text for text in setup if text in not_the_customer]
    assert all(truth.setup_texts(task) for task in world.entries)


def test_a_telecom_id_is_hidden_since_it_names_the_fault():
    world = world_of("telecom")
    assert all(task in Tau2Truth(world).hidden_texts(task) for task in world.entries)
