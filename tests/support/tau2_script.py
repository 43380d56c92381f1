"""Scripts that play the customer and the agent in any tau2 domain. They stand for no model's skill.

`episode` and `campaign` depend on the request alone, so they serve any number of conversations at once, and other
harnesses too.
"""

import json
import re
import zlib
from collections import deque

from tests.support import method_script
from tests.support.endpoint import call, schema_name

CALLS_PER_EPISODE = 17
_CUSTOMER_TURNS = 4
_WRITE_AT = 6


def episode(request):
    """Four customer turns and a stop; after each turn, two tool calls and a reply. One of the eight calls writes.

    In about half of the conversations the write changes nothing, which passes the tasks that ask for no change.
    """
    messages = request["messages"]
    turns = sum(message["role"] == "assistant" and not message.get("tool_calls") for message in messages)
    if is_customer(request):
        case = zlib.crc32(_text(messages[0]).encode())
        return f"Please help me with case {case}, part {turns + 1}." if turns < _CUSTOMER_TURNS else "###STOP###"
    made = sum(message["role"] == "tool" for message in messages)
    heard = [message for message in messages if message["role"] == "user"]
    if made >= 2 * len(heard):
        return "I have looked into that. Is there anything else?"
    changes = zlib.crc32((_text(messages[0]) + _text(heard[0])).encode()) % 2
    tools = {tool["function"]["name"] for tool in request["tools"]}
    plan = _airline if "book_reservation" in tools else _retail if "get_order_details" in tools else _telecom
    reads, write = plan(changes)
    reply = [*reads[:_WRITE_AT], write, *reads[_WRITE_AT:]][made]
    reply["tool_calls"][0]["id"] = f"call_{made}"
    return reply


def campaign(request):
    """`episode`, with the method's prompts and the scorer's answered too."""
    if schema_name(request) == "Findings":
        return findings(request, holds=True)
    return method_script.answer(request) or episode(request)


def findings(request, holds):
    numbers = re.findall(r"^(\d+)\. ", method_script.tagged(method_script.text_of(request), "statements"), re.MULTILINE)
    return json.dumps({"findings": [{"number": int(n), "evidence": "Scripted.", "holds": holds} for n in numbers]})


def playing(actions, said="That is all done."):
    """A script for one attempt, in which each party takes its own of these actions, in order, and the agent signs off.

    An action is `assistant` or `user`, a tool's name, and its arguments.
    """
    waiting, signed_off = deque(actions), False

    def script(request):
        nonlocal signed_off
        party = "user" if is_customer(request) else "assistant"
        if waiting and waiting[0][0] == party and request.get("tools"):
            _, name, arguments = waiting.popleft()
            return call(name, **arguments)
        if party == "assistant" and not waiting:
            signed_off = True
            return said
        return "###STOP###" if signed_off else "Over to you."

    return script


def is_customer(request):
    return "<scenario>" in _text(request["messages"][0])


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _airline(changes):
    trip = {"origin": "DFW", "destination": "LAX", "date": "2024-05-22"}
    reads = [
        call("get_user_details", user_id="chen_jackson_3290"),
        *(call("get_reservation_details", reservation_id=id) for id in ("DDHPNX", "Y69PCE", "4WQ150")),
        call("search_direct_flight", **trip),
        call("search_onestop_flight", **trip),
        call("get_reservation_details", reservation_id="4WQ150"),
    ]
    bags = {"total_baggages": 5 + changes, "nonfree_baggages": 0, "payment_id": "gift_card_3576581"}
    return reads, call("update_reservation_baggages", reservation_id="4WQ150", **bags)


def _retail(changes):
    reads = [
        call("find_user_id_by_name_zip", first_name="Noah", last_name="Brown", zip="80279"),
        call("get_user_details", user_id="noah_brown_6181"),
        call("get_order_details", order_id="#W7678072"),
        *(call("get_product_details", product_id=id) for id in ("1075968781", "5713490933", "2524789262")),
        call("get_user_details", user_id="noah_brown_6181"),
    ]
    street = {"address1": "986 Sunset Drive", "address2": f"Suite {259 + changes}"}
    town = {"city": "Denver", "state": "CO", "country": "USA", "zip": "80279"}
    return reads, call("modify_user_address", user_id="noah_brown_6181", **street, **town)


def _telecom(changes):
    line = {"customer_id": "C1001", "line_id": "L1002"}
    reads = [
        call("get_customer_by_phone", phone_number="555-123-2002"),
        *(call("get_details_by_id", id=id) for id in ("L1001", "L1002", "P1002")),
        call("get_bills_for_customer", customer_id="C1001"),
        call("get_data_usage", **line),
        call("get_details_by_id", id="L1002"),
    ]
    return reads, call("refuel_data", **line, gb_amount=2.0) if changes else call("enable_roaming", **line)
