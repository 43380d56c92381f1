import asyncio
import textwrap
from itertools import count
from pathlib import Path

import pytest

from selfsuite_dagster.agents.attempter import attempt_settings
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.errors import BadInput, SelfsuiteError, Stop
from selfsuite_dagster.worlds.helpdesk import truth
from selfsuite_dagster.worlds.helpdesk.simulated import simulated_reply, traps
from selfsuite_dagster.worlds.helpdesk.world import Helpdesk
from tests.support.agents import TASK, Bank, attempter, turns
from tests.support.endpoint import OVERFLOW, ScriptedEndpoint, call
from tests.support.models import scripted_model, served_model

pytestmark = pytest.mark.anyio

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_agent"
ASK = "task.client.chat.completions.create(model='any', messages=[{'role': 'user', 'content': 'Hi'}]%s)"


@pytest.fixture(params=["sync", "async"])
def own(request, tmp_path):
    """An attempter whose agent has this body, in which `await` is dropped for the sync kind."""

    def make(body, world=None, model=None, **settings):
        body = f"tools = {{tool.name: tool for tool in tools}}\n{textwrap.dedent(body)}"
        code = f"async def agent(task, tools, guidance):\n{textwrap.indent(body, '    ')}\n"
        plain = code.replace("async ", "").replace("await ", "")
        (tmp_path / "mine.py").write_text(plain if request.param == "sync" else code)
        return attempter(world or Bank(), model or scripted_model(None), tmp_path, agent="mine:agent", **settings)

    return make


async def test_its_calls_and_its_reply_land_in_the_attempt(own):
    maker = own("return f\"{task} {guidance} {await tools['refund'](order=7)} {(await tools['explode']())[:6]}\"")
    attempt = await maker.attempt(TASK, 0, "Be kind.")
    assert [write.parsed() for write in attempt.writes] == [{"order": 7}]
    assert attempt.messages[-1].content == "Refund order 7. Be kind. 1 refunds Error:"
    assert attempt.ending == "agent_stop"


async def test_it_is_called_once_a_turn_and_keeps_state_within_an_attempt(own):
    body = """
        task.state.setdefault("heard", []).append(task.text)
        return f"{task.state['heard']} {len(task.messages)}"
    """
    maker = own(body, Bank(conversation=True), scripted_model(turns(customer=["A", "B", "###STOP###"])))
    for number in (0, 1):
        attempt = await maker.attempt(TASK, number, "")
        assert [message.content for message in attempt.messages[2::2]] == ["['A'] 2", "['A', 'B'] 4"]


@pytest.mark.parametrize("errand", ["tools['look'](order=7)", ASK % ""])
async def test_an_agent_that_swallows_errors_is_still_stopped(own, errand):
    body = f"while True:\n    try:\n        await {errand}\n    except Exception:\n        pass"
    attempt = await own(body, model=scripted_model(lambda request: "Hi"), max_steps=6).attempt(TASK, 0, "")
    assert attempt.ending == "step_limit"


async def test_many_agents_wait_at_once(own):
    maker = own("return await tools['look'](order=7)")
    made = await asyncio.gather(*(maker.attempt(TASK, number, "") for number in range(100)))
    assert {attempt.messages[-1].content for attempt in made} == {"0 refunds"}


async def test_its_model_calls_are_journalled_and_a_repeated_one_is_a_new_draw(own):
    numbers = count()
    model = scripted_model(lambda request: str(next(numbers)))
    body = f"return ' '.join([(await {ASK % ''}).choices[0].message.content for _ in range(2)])"
    for edit in ("", "  # edited"):
        assert (await own(body + edit, model=model).attempt(TASK, 0, "")).messages[-1].content == "0 1"
    assert len(model.calls) == 2


async def test_the_budget_stops_it(own):
    with ScriptedEndpoint(lambda request: "Hi") as endpoint:
        async with served_model(endpoint.base_url, budget_usd=1e-9) as model:
            with pytest.raises(Stop, match="budget"):
                await own(f"while True:\n    await {ASK % ''}", model=model).attempt(TASK, 0, "")
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("1 / 0", SelfsuiteError, r"ZeroDivisionError.*mine.py, line 3"),
        ("raise SystemExit", SelfsuiteError, "SystemExit"),
        ("return None", BadInput, "as a str"),
        (f"await {ASK % ', stream=True'}", BadInput, "stream"),
    ],
)
async def test_its_faults_are_named_and_not_scored(own, body, error, message):
    with pytest.raises(error, match=message):
        await own(body).attempt(TASK, 0, "")


@pytest.mark.parametrize("code", ["agent = 3", "def agent(task): ..."])
def test_the_wrong_kind_of_object_is_refused_before_any_attempt(tmp_path, code):
    (tmp_path / "wrong.py").write_text(code)
    with pytest.raises(BadInput, match="task, tools, guidance"):
        attempter(Bank(), None, tmp_path, agent="wrong:agent")


def test_editing_it_changes_the_fingerprint(tmp_path):
    seen = []
    for reply in ("a", "b", "a"):
        (tmp_path / "edited.py").write_text(f"def agent(task, tools, guidance): return '{reply}'")
        seen.append(attempt_settings(Bank(), WorldSettings(kind="python", agent="edited:agent"), tmp_path))
    assert seen[0] == seen[2] != seen[1]


async def test_the_example_solves_helpdesk_tasks_over_http(monkeypatch):
    monkeypatch.setattr(traps, "slips", lambda seed, guidance: set())
    world = Helpdesk()
    with ScriptedEndpoint(simulated_reply) as endpoint:
        async with served_model(endpoint.base_url) as model:
            maker = attempter(world, model, EXAMPLE, agent="my_agent:agent")
            made = [await maker.attempt(task, 0, "Count twice.") for task in world.tasks()[:8]]
    assert [await truth.load(world).reward(attempt, None) for attempt in made] == [1] * 8
    assert any(attempt.writes for attempt in made)
    assert len(model.calls) == len(endpoint.requests)
    assert all("Count twice." in str(request) for request in endpoint.requests if "tools" in request)


@pytest.mark.parametrize(("reply", "ending"), [(OVERFLOW, "context_overflow"), (call("nope"), "agent_stop")])
async def test_the_example_survives_a_bad_model(reply, ending):
    maker = attempter(Bank(), scripted_model(lambda request: reply), EXAMPLE, agent="my_agent:agent")
    assert (await maker.attempt(TASK, 0, "")).ending == ending
