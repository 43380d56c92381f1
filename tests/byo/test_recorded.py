import gzip
import json
import tracemalloc

import pytest

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds.recorded import streams, truth
from selfsuite_dagster.worlds.recorded.formats import read_recordings
from selfsuite_dagster.worlds.recorded.world import Options, load
from tests.support.shared import shared


def world_of(folder, *logs):
    return load(Options(logs=[str(log) for log in logs]), WorldSettings(kind="recorded"), folder)


def logged(folder, *records):
    (folder / "logs.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return world_of(folder, "logs.jsonl")


def talk(task, reply="Done.", **keys):
    messages = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": reply}]
    return {"task": task, "messages": messages, **keys}


async def rewards_of(world):
    scorer = truth.load(world)
    return [[await scorer.reward(attempt, None) for attempt in world.trials(task)] for task in world.tasks()]


@pytest.mark.anyio
async def test_tau_bench_trials_are_attempts_with_the_published_rates(tmp_path):
    world = world_of(tmp_path, shared("data/tau_bench/gpt-4o-airline.json.gz"))
    rewards = await rewards_of(world)
    assert [len(trials) for trials in rewards] == [4] * 50
    assert sum(map(sum, rewards)) / 200 == pytest.approx(0.42)
    assert sum(map(all, rewards)) / 50 == pytest.approx(0.20)
    assert world.materials().policy.startswith("# Airline Agent Policy")
    first = world.trials(world.tasks()[0])[0]
    assert first.writes and "###" not in first.request and "Agent Policy" not in first.transcript()


@pytest.mark.anyio
async def test_two_tau2_files_give_two_trials_and_hide_the_customers_tools(tmp_path):
    world = world_of(tmp_path, *(shared(f"data/tau2/telecom_gpt-4.1{end}.json.gz") for end in ("", "-sft")))
    assert list(map(sum, zip(*await rewards_of(world), strict=True))) == [18, 30]
    attempts = [attempt for task in world.tasks() for attempt in world.trials(task)]
    private = {call.id for a in attempts for m in a.messages if m.role == "user" for call in m.tool_calls}
    assert private
    assert not any(
        m.tool_call_id in private or (m.role == "user" and m.tool_calls) for a in attempts for m in a.visible
    )


def test_two_domains_are_not_taken_for_trials_of_one_task(tmp_path):
    with pytest.raises(BadInput, match="retail is not airline"):
        world_of(tmp_path, *(shared(f"data/tau2/{name}_gpt-4.1.json.gz") for name in ("airline", "retail")))


@pytest.mark.anyio
async def test_react_episodes_keep_their_mean_reward(tmp_path):
    rewards = await rewards_of(world_of(tmp_path, shared("data/webshop/react_500.jsonl.gz")))
    assert sum(map(sum, rewards)) / 500 == pytest.approx(0.638, abs=5e-4)


def test_webshops_score_page_is_scrubbed(tmp_path):
    steps = [{"action": "click[Buy Now]", "observation": "Your score (min 0.0, max 1.0): 0.625"}]
    world = logged(tmp_path, {"session": 1, "instruction": "a mug", "steps": steps, "reward": 0.625})
    assert "0.625" not in world.trials(world.tasks()[0])[0].model_dump_json()


def test_openai_messages_in_their_other_spellings(tmp_path):
    messages = [
        {"role": "developer", "content": "Be kind."},
        {"role": "user", "content": [{"type": "text", "text": "Pay"}, {"type": "image_url", "image_url": {}}]},
        {"role": "assistant", "function_call": {"name": "pay", "arguments": {"sum": 1}}},
        {"role": "function", "name": "pay", "content": {"ok": True}},
    ]
    world = logged(tmp_path, messages)
    [attempt] = world.trials(world.tasks()[0])
    assert world.materials().policy == "Be kind."
    assert attempt.request == "Pay\n[image_url]"
    assert [call.parsed() for call in attempt.writes] == [{"sum": 1}]
    assert truth.load(world) is None


@pytest.mark.anyio
async def test_trials_go_by_number_and_keep_their_rewards(tmp_path):
    world = logged(tmp_path, talk("a", "late", trial="10", reward=True), talk("a", "early", trial=2.0, reward="0"))
    assert [attempt.messages[-1].content for attempt in world.trials(world.tasks()[0])] == ["early", "late"]
    assert await rewards_of(world) == [[0, 1]]


def test_an_edit_stales_only_what_it_touches(tmp_path):
    def state(*records):
        world = logged(tmp_path, *records)
        return world.fingerprint, *world.tasks(), truth.load(world).fingerprint("a")

    def changed(*records):
        return [old != new for old, new in zip(before, state(*records), strict=True)]

    before = state(talk("a", reward=0), talk("b", reward=0))
    assert changed(talk("a", reward=1, note="hidden"), talk("b", reward=0)) == [False, False, False, True]
    assert changed(talk("a", reward=0), talk("b", "Fine.", reward=0)) == [False, False, True, False]
    assert len(list((tmp_path / "runs/.logs").iterdir())) == 1


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"task": "b"}, "the key 'messages' is missing"),
        ({"messages": "Hello"}, "expected an object whose messages are a list"),
        ({"messages": [{"role": "robot"}]}, "role is 'robot'"),
        (talk("b", reward="good"), "the reward is 'good'"),
        (talk("b"), "there is no reward, though other"),
        (talk("a", trial=0, reward=1), "trial 0 of 'a' is there twice"),
        (7, "expected an object"),
    ],
)
def test_a_wrong_record_is_named_by_its_line(tmp_path, second, message):
    with pytest.raises(BadInput, match=f"logs.jsonl, line 2: {message}"):
        truth.load(logged(tmp_path, talk("a", trial=0, reward=1), second))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonl", b"", "holds no transcripts"),
        ("a.json", b"", "not valid JSON"),
        ("a.json", b'{"tasks": []}', "holds no transcripts"),
        ("a.json", b'[{"traj": [', "not valid JSON"),
        ("a.jsonl", b'\n{"messages": [', "line 2: not valid JSON"),
        ("a.jsonl.gz", gzip.compress(b"[]" * 999)[:-9], "cannot be read"),
        ("a.jsonl.gz", gzip.compress(b"1" * 999_999), "one record is larger than the limit"),
        ("a.json.gz", gzip.compress(b'["' + b"1" * 999_999), "one record is larger than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused(tmp_path, monkeypatch, name, data, message):
    monkeypatch.setattr(streams, "MAX_RECORD_BYTES", 200_000)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(BadInput, match=message):
        list(read_recordings(tmp_path / name))


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.jsonl").open("wb") as file:
        file.truncate(streams.MAX_FILE_BYTES + 1)
    with pytest.raises(BadInput, match="limit of 8,000 MB"):
        world_of(tmp_path, "big.jsonl")


@pytest.mark.parametrize("name", ["logs.jsonl", "logs.json"])
def test_transcripts_are_not_held_in_memory(tmp_path, name):
    lines = [json.dumps(talk(str(number), f"{number} " * 8000)) for number in range(1000, 1500)]
    (tmp_path / name).write_text("\n".join(lines) if name.endswith("l") else f"[{','.join(lines)}]")
    tracemalloc.start()
    try:
        assert len(world_of(tmp_path, name).tasks()) == 500
        assert tracemalloc.get_traced_memory()[1] < (tmp_path / name).stat().st_size / 5
    finally:
        tracemalloc.stop()


def test_a_customers_turns_are_numbered_as_in_a_live_attempt(tmp_path):
    said = [("user", "Cancel it."), ("assistant", "Sure?"), ("user", "No. ###STOP###")]
    world = logged(tmp_path, [{"role": role, "content": text} for role, text in said])
    assert world.trials(world.tasks()[0])[0].request == "[turn 1] Cancel it.\n[turn 2] No."


def test_unnamed_lines_of_files_that_share_a_name_are_separate_tasks(tmp_path):
    for day in ("monday", "tuesday"):
        (tmp_path / day).mkdir()
        (tmp_path / day / "logs.jsonl").write_text(json.dumps(talk(None, day)))
    world = world_of(tmp_path, "monday/logs.jsonl", "tuesday/logs.jsonl")
    assert [len(world.trials(task)) for task in world.tasks()] == [1, 1]


def test_tool_calls_in_anthropics_layout_are_refused_and_not_read_as_talk(tmp_path):
    with pytest.raises(BadInput, match="line 1: a `tool_use` block"):
        logged(tmp_path, talk("a", [{"type": "tool_use", "id": "1", "name": "refund", "input": {}}]))
