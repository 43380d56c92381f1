import pytest

from selfsuite_dagster.experiment.file import load_experiment
from selfsuite_dagster.records.errors import BadInput
from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import selfsuite, write_experiment

TEXT = """\
name: clean
model: {name: m, base_url: "http://127.0.0.1:9/v1", api_key_env: FIRST_KEY, price: {input: 1, output: 2}}
budget_usd: 1e2
worlds:
  desk: {kind: helpdesk, group: no}
arms:
  plain:
  wide: {preset: selfsuite, margin: 0.5, model: {name: other, base_url: "http://127.0.0.1:10/v1"}}
"""
DESK = {"kind": "helpdesk", "tasks_per_repeat": 2}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    path = tmp_path / "x.yaml"
    path.write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    experiment = load_experiment(path)
    assert (experiment.budget_usd, experiment.baseline, experiment.group_of("desk")) == (100, "plain", "no")
    assert (experiment.arms["wide"].margin, experiment.arms["wide"].attempts) == (0.5, 2)


def test_an_arms_model_takes_neither_the_key_nor_the_price_nor_the_customer(tmp_path):
    (tmp_path / "x.yaml").write_text(TEXT)
    experiment = load_experiment(tmp_path / "x.yaml")
    agent, customer = (experiment.model_for(role, experiment.arms["wide"]) for role in ("agent", "customer"))
    assert (agent.name, agent.api_key_env, agent.price) == ("other", None, None)
    assert customer == experiment.model


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT + "name: again\n", "duplicate key"),
        (TEXT.replace("  plain:", "\tplain:"), "line 7"),
        ("", "expected keys with values"),
        ("#" * 1_000_001, "larger than the limit"),
    ],
    ids=["doubled key", "tab", "empty", "huge"],
)
def test_an_unreadable_file_is_refused(tmp_path, text, cause):
    (tmp_path / "x.yaml").write_text(text)
    with pytest.raises(BadInput, match=cause):
        load_experiment(tmp_path / "x.yaml")


@pytest.fixture(scope="module")
def endpoint():
    with ScriptedEndpoint(lambda request: "unexpected") as endpoint:
        yield endpoint


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"repeat": 3}, "repeat: unknown key. Did you mean 'repeats'?"),
        ({"repeats": 0}, "repeats: should be greater than or equal to 1, not 0"),
        ({"name": "../up"}, "name: '../up' is not a valid name"),
        ({"baseline": "plane"}, "baseline: there is no arm 'plane'. Did you mean 'plain'?"),
        ({"arms": ["plain", "selfsuit"]}, "arms.selfsuit: there is no preset 'selfsuit'. Did you mean 'selfsuite'?"),
        ({"arms": ["plain", "plain"]}, "'plain' is listed twice"),
        ({"arms": {"selfsuite": {"margn": 1}}}, "arms.selfsuite.margn: unknown key. Did you mean 'margin'?"),
        ({"arms": {"selfsuite": {"margin": "0,3"}}}, "arms.selfsuite.margin: should be a valid number"),
        ({"arms": {"plain": {"worlds": ["dsk"]}}}, "arms.plain.worlds: there is no world 'dsk'"),
        ({"arms": {"plain": {"roles": {"customer": {"name": "x"}}}}}, "never for an arm"),
        ({"arms": ["plain", "retry_random"]}, "arms.retry_random.rate_of: there is no arm 'selfsuite'"),
        ({"arms": {"retry_random": {"rate_of": "retry_random"}}}, "whose gate is `suite` or `evolved`"),
        ({"arms": ["coevolution"]}, "arms.coevolution: `revise_every: 20` cannot fire"),
        ({"worlds": {"desk": {**DESK, "agent": "nowhere:agent"}}}, "nowhere"),
        ({"arms": {"plain": {"worlds": [5]}}}, "arms.plain.worlds.0: should be a valid string"),
        ({"arms": ["jet"]}, "arms.jet: no world fits it"),
        ({"arms": {"selfsuite": {"suite": "calibrated"}}}, "declares the regime `label-free`"),
        ({"worlds": {"desk": {"kind": "tau"}}}, "worlds.desk.kind: 'tau' is not valid. Did you mean 'tau2'?"),
        ({"worlds": {"desk": {**DESK, "onboarding": 5}}}, "unknown key. Did you mean 'onboarding_tasks'?"),
        ({"worlds": {"desk": {**DESK, "tasks_per_repeat": 900}}}, "too few tasks"),
        ({"worlds": {"desk": {**DESK, "onboarding_tasks": 0}}, "arms": ["selfsuite_calibrated"]}, "onboarding_tasks"),
        (
            {"worlds": {"air": {"kind": "tau2", "domain": "airline"}}, "model": {"name": "simulated"}},
            "only the helpdesk",
        ),
        ({"roles": {"judge": {"api_key_env": "A_KEY_THAT_IS_NOT_SET"}}}, "A_KEY_THAT_IS_NOT_SET"),
        ({"budget_usd": 5}, "no price is known"),
        ({"model": None}, "model.name"),
    ],
)
def test_a_wrong_experiment_gets_one_message_and_exit_2_before_any_call(tmp_path, endpoint, keys, message):
    model = {"name": "scripted", "base_url": endpoint.base_url}
    result = selfsuite("run", write_experiment(tmp_path, **{"model": model} | keys))
    assert result.exit_code == 2
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert endpoint.requests == []
