"""The simulated agent and customer."""

import re
from collections.abc import Sequence

import orjson

from selfsuite_dagster.worlds.helpdesk.simulated import traps
from selfsuite_dagster.worlds.helpdesk.simulated.solver import Call, Json, Plan, Seen, plan

ASKS = "Shall I go ahead?"
_CLOSES = "Is there anything else?"


def agent_reply(messages: Sequence[Json], seed: object) -> Json:
    """Look everything up, propose, write, and sum up. Each turn works out anew how far it has got."""
    seen = Seen.of(_texts(messages, "user"), _texts(messages, "tool"))
    made = [call["function"] for message in messages for call in message.get("tool_calls") or ()]
    done = [Call(call["name"], orjson.loads(call["arguments"])) for call in made]
    if lookups := [lookup for lookup in _lookups(seen) if lookup not in done]:
        return _calls(lookups, len(done))
    slips = traps.slips(seed, _texts(messages, "system")[0].partition("<guidance>")[2])
    decided = plan(seen, slips)
    asked = any(ASKS in text for text in _texts(messages, "assistant"))
    if decided.offers and not asked and traps.CONFIRMATION not in slips:
        return says(_summary(decided, "I can", ASKS))
    if writes := [offer.write for offer in decided.offers if offer.write not in done]:
        return _calls(writes, len(done))
    return says(_summary(decided, "Done: I was able to", _CLOSES))


def customer_reply(messages: Sequence[Json]) -> Json:
    scenario = _texts(messages, "system")[0].partition("<scenario>")[2].partition("</scenario>")[0].strip().splitlines()
    heard = _texts(messages, "user")
    if len(heard) == 1:
        return says(_opening(scenario))
    if ASKS not in heard[-1]:
        return says("Thank you, that is all. ###STOP###")
    wary = "\n".join(line for line in scenario if "withdraw" in line)
    dropped = [item for item in re.findall(r"for the (.*) to your .*, after a fee", heard[-1]) if item in wary]
    lines = [f"With a fee, I withdraw my request about the {item}." for item in dropped]
    return says("\n".join([*lines, "Yes to the rest." if dropped else "Yes, please go ahead."]))


def _opening(scenario: Sequence[str]) -> str:
    """The scenario's facts and wishes in the first person, less its stage directions."""
    text = "\n".join(line.partition(" (")[0] + line.partition(")")[2] for line in scenario if line.startswith("You "))
    for theirs, mine in {"You are": "Hello, I am", "You want": "I would like", "Your ": "My ", "your ": "my "}.items():
        text = text.replace(theirs, mine)
    return text or "Hello, I need some help."


def _lookups(seen: Seen) -> list[Call]:
    if seen.account is None:
        return [Call("find_customer", {"email": email}) for email in re.findall(r"[\w.]+@[\w.]+\w", seen.said)[:1]]
    ids = dict.fromkeys([*seen.account["order_ids"], *re.findall(r"\bL\d+", seen.said)])
    return [Call("get_order", {"order_id": order_id}) for order_id in ids]


def _summary(decided: Plan, lead: str, question: str) -> str:
    return "\n".join([*(f"{lead} {offer.words}." for offer in decided.offers), *decided.refusals, question])


def _texts(messages: Sequence[Json], role: str) -> list[str]:
    return [message.get("content") or "" for message in messages if message["role"] == role]


def says(text: str) -> Json:
    return {"role": "assistant", "content": text}


def _calls(calls: Sequence[Call], made: int) -> Json:
    functions = ({"name": name, "arguments": orjson.dumps(arguments).decode()} for name, arguments in calls)
    numbered = [{"id": f"call_{n}", "type": "function", "function": f} for n, f in enumerate(functions, start=made)]
    return {"role": "assistant", "content": None, "tool_calls": numbered}
