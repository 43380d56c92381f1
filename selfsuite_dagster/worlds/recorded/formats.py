"""Reads OpenAI-message logs, ReAct-style logs, and tau-bench and tau2 results, one transcript at a time."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import orjson
from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError

from selfsuite_dagster.records.attempt import Ending, Message, ToolCall
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds.recorded.messages import read_messages
from selfsuite_dagster.worlds.recorded.streams import is_json_list, is_jsonl, json_head, json_items, json_lines

_TAU2_ENDINGS: dict[str, Ending] = {
    "user_stop": "customer_stop",
    "agent_stop": "agent_stop",
    "max_steps": "step_limit",
    "context_window_exceeded": "context_overflow",
}
_TRIAL: TypeAdapter[int | None] = TypeAdapter(Annotated[int, Field(ge=0, lt=2**63)] | None)
_REWARD: TypeAdapter[float | None] = TypeAdapter(FiniteFloat | None)
_ACTION = re.compile(r"(\w+)\[(.*)\]", re.DOTALL)
_SCORE_PAGE = "Your score (min"


@dataclass(frozen=True)
class Transcript:
    """What happened in one trial. It holds no ground truth."""

    task: str
    trial: int | None
    """None where the file does not number its trials."""
    messages: tuple[Message, ...]
    ending: Ending
    policy: str = ""
    """Where the file keeps it apart from the messages."""
    tools: Sequence[Mapping[str, Any]] = ()
    """As OpenAI describes a function."""
    named: bool = True
    """False where the record names no task, and `task` is only its file's name and its position."""


@dataclass(frozen=True)
class Recording:
    place: str
    transcript: Transcript
    reward: float | None
    agent: str | None = None
    domain: str | None = None


def read_recordings(path: Path) -> Iterator[Recording]:
    """Each transcript of a file, in its order."""
    tau2_info = None
    if is_jsonl(path):
        records = ((f"line {number}", record) for number, record in json_lines(path))
    else:
        prefix, tau2_info = ("item", None) if is_json_list(path) else ("simulations.item", _tau2_info(path))
        records = ((f"record {number}", record) for number, record in enumerate(json_items(path, prefix), start=1))
    empty = True
    for position, record in records:
        empty = False
        yield read_recording(f"{path}, {position}", record, tau2_info)
    if empty:
        raise BadInput(f"{path} holds no transcripts. It should be JSONL named *.jsonl, or tau-bench or tau2 results.")


def read_recording(place: str, record: Any, tau2_info: Mapping[str, Any] | None = None) -> Recording:
    try:
        return _logged(place, record) if tau2_info is None else _tau2(tau2_info, place, record)
    except KeyError as error:
        raise BadInput(f"{place}: the key {error} is missing.") from None
    except ValidationError as error:
        details = error.errors()[0]
        raise BadInput(f"{place}: {details['loc'][0]} is {details['input']!r:.40}. {details['msg']}.") from None
    except ValueError as error:
        raise BadInput(f"{place}: {error}.") from None
    except (TypeError, AttributeError):
        raise BadInput(f"{place}: expected an object whose messages are a list of objects with a role.") from None


def _tau2_info(path: Path) -> Mapping[str, Any]:
    # tau2 writes `info` first. With sorted keys it still precedes the simulations.
    return json_head(path, until="simulations").get("info") or next(json_items(path, "info"), None) or {}


def _tau2(info: Mapping[str, Any], place: str, record: Any) -> Recording:
    world = info.get("environment_info") or {}
    ending = _TAU2_ENDINGS.get(record["termination_reason"], "error_limit")
    messages = read_messages(record["messages"] or ())
    transcript = Transcript(_id(record["task_id"]), _trial(record), messages, ending, world.get("policy") or "")
    agent = (info.get("agent_info") or {}).get("llm")
    return Recording(place, transcript, _reward(record.get("reward_info") or {}), agent, world.get("domain_name"))


def _logged(place: str, record: Any) -> Recording:
    record = {"messages": record} if isinstance(record, list) else record
    read = _tau_bench if "traj" in record else _react if "steps" in record and "messages" not in record else _openai
    messages, ending = read(record)
    names = [record[key] for key in ("task", "task_id", "session", "id") if record.get(key) is not None]
    functions = (tool.get("function", tool) for tool in record.get("tools") or ())
    tools = [function for function in functions if "name" in function]
    task = _id(names[0]) if names else Path(place).name
    agent = record.get("agent") or record.get("model")
    transcript = Transcript(task, _trial(record), messages, ending, tools=tools, named=bool(names))
    return Recording(place, transcript, _reward(record), str(agent) if agent else None)


def _openai(record: Any) -> tuple[tuple[Message, ...], Ending]:
    if not (messages := read_messages(record["messages"])):
        raise ValueError("there are no messages")
    return messages, "customer_stop" if messages[-1].role == "user" else "agent_stop"


def _tau_bench(record: Any) -> tuple[tuple[Message, ...], Ending]:
    messages = tuple(
        message.model_copy(update={"error": True}) if _is_tau_bench_error(message) else message
        for message in read_messages(record["traj"])
    )
    info = record.get("info") or {}
    if "error" in info:
        return messages, "error_limit"
    if info.get("reward_info", {}) is None:  # tau-bench evaluates only a conversation that ended.
        return messages, "step_limit"
    return messages, "customer_stop" if messages and messages[-1].role == "user" else "agent_stop"


def _is_tau_bench_error(message: Message) -> bool:
    return message.role == "tool" and message.content.startswith("Error:")


def _react(record: Any) -> tuple[tuple[Message, ...], Ending]:
    """An instruction, then steps of `verb[text]` and what was seen. WebShop's last page shows the reward."""
    messages = [Message(role="user", content=record["instruction"])]
    for number, step in enumerate(step for step in record["steps"] if step["action"] != "reset"):
        verb, text = match.groups() if (match := _ACTION.fullmatch(step["action"])) else ("act", step["action"])
        call = ToolCall(id=f"step_{number}", name=verb, arguments=orjson.dumps({"text": text}).decode())
        seen = "[done]" if _SCORE_PAGE in step["observation"] else step["observation"]
        messages.append(Message(role="assistant", tool_calls=(call,)))
        messages.append(Message(role="tool", content=seen, tool_call_id=call.id, error=seen == "Invalid action!"))
    return tuple(messages), "agent_stop" if record.get("purchased", True) else "step_limit"


def _id(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or value == "":
        raise ValueError(f"the task's id is {value!r:.40}, which is neither text nor a whole number")
    return str(value)


def _trial(record: Mapping[str, Any]) -> int | None:
    try:
        return _TRIAL.validate_python(record.get("trial"))
    except ValidationError:
        raise ValueError(f"the trial is {record['trial']!r:.40}, which is not a whole number") from None


def _reward(record: Mapping[str, Any]) -> float | None:
    try:
        return _REWARD.validate_python(record.get("reward"))
    except ValidationError:
        raise ValueError(f"the reward is {record['reward']!r:.40}, which is not a number, true or false") from None
