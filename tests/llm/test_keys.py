"""Which key goes to which server, and where a key never goes."""

import pytest

from selfsuite_dagster.experiment.model import ModelSettings
from selfsuite_dagster.experiment.validation import validated
from selfsuite_dagster.llm.address import api_key, identity
from selfsuite_dagster.llm.checks import check_model
from selfsuite_dagster.records.errors import BadInput, Stop
from tests.support.asking import in_turn, say, talking_to
from tests.support.endpoint import ScriptedEndpoint, error
from tests.support.models import served_model

pytestmark = pytest.mark.anyio

LOCAL = "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(("variable", "header"), [(None, None), ("MY_KEY", "Bearer mine")])
async def test_a_server_named_in_the_file_gets_only_the_key_named_there(variable, header, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    monkeypatch.setenv("OPENAI_ORG_ID", "for-openai")
    monkeypatch.setenv("MY_KEY", "mine\n")
    async with talking_to(in_turn("Hi."), api_key_env=variable) as (model, endpoint):
        await say(model)
    assert endpoint.headers[0].get("Authorization") == header
    assert endpoint.headers[0]["Content-Type"] == "application/json"
    assert "for-openai" not in endpoint.headers[0].values()


async def test_the_environments_server_gets_the_environments_key(monkeypatch):
    with ScriptedEndpoint(in_turn("Hi.")) as endpoint:
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint.base_url)
        monkeypatch.setenv("OPENAI_API_KEY", "default")
        async with served_model(None) as model:
            await say(model)
    assert endpoint.headers[0]["Authorization"] == "Bearer default"


def test_only_openais_own_host_gets_its_key_unasked(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    hosts = ["api.openai.com", "eu.api.openai.com", "api.openai.com.example", "api.openai.com@host.example"]
    assert [api_key(ModelSettings(base_url=f"https://{host}/v1")) for host in hosts] == ["key", "key", None, None]


async def test_secrets_reach_no_error_identity_or_journal(monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", "secret-key")
    echo = error(401, "Wrong: secret-key secret-password secret-query sk-se***et \x1b[2J")
    with ScriptedEndpoint(in_turn("Hi.", echo)) as endpoint:
        url = endpoint.base_url.replace("//", "//me:secret-password@") + "?token=secret-query"
        async with served_model(url, tmp_path, api_key_env="MY_KEY") as model:
            await say(model)
            with pytest.raises(Stop) as stop:
                await say(model, 1)
    assert endpoint.paths[0] == "/v1/chat/completions?token=secret-query"
    assert endpoint.headers[0]["Authorization"].startswith("Basic ")
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("journal*"))
    assert b"Hi." in stored
    for text in (str(stop.value), str(model.identity("agent")), stored.decode("latin-1")):
        assert "secret-" not in text
    assert "sk-se" not in str(stop.value)
    assert str(stop.value).isprintable()


@pytest.mark.parametrize(
    ("settings", "budget", "cause"),
    [
        ({}, None, "model.name"),
        ({"name": "gpt-5.5"}, None, "OPENAI_API_KEY"),
        ({"name": "m", "base_url": LOCAL, "api_key_env": "UNSET_KEY"}, None, "UNSET_KEY"),
        ({"name": "homemade", "base_url": LOCAL}, 5, "no price is known for the model 'homemade'"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(settings, budget, cause):
    with pytest.raises(BadInput, match=cause):
        check_model(ModelSettings(**settings), budget)


@pytest.mark.parametrize(
    "settings",
    [{"api_key_env": "sk-secret-123"}, {"base_url": "me:secret@host/v1"}, {"base_url": "http://me:secret/v1"}],
)
def test_a_secret_in_the_wrong_place_is_refused_without_being_repeated(settings):
    with pytest.raises(BadInput, match=next(iter(settings))) as refusal:
        validated(ModelSettings, settings)
    assert "secret" not in str(refusal.value)


def test_identity_holds_what_changes_answers_and_nothing_else():
    base = ModelSettings(name="m", base_url=LOCAL)

    def differs(**changes):
        return identity(base.overridden(ModelSettings(**changes))) != identity(base)

    assert not differs(base_url=f"{LOCAL}/", api_key_env="K", timeout_seconds=1, price={"input": 1, "output": 1})
    changes = {"name": "n", "base_url": f"{LOCAL}2", "temperature": 0, "max_tokens": 9, "reasoning_effort": "low"}
    assert all(differs(**{name: value}) for name, value in changes.items())
    assert identity(ModelSettings(id="x", base_url=LOCAL)) == identity(ModelSettings(id="x", base_url=f"{LOCAL}2"))
