"""The policy, applied to what the customer said and the tools showed. With no slips it solves every task."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from selfsuite_dagster.records.attempt import json_object
from selfsuite_dagster.worlds.helpdesk.simulated import traps
from selfsuite_dagster.worlds.helpdesk.simulated.traps import Trap

Json = dict[str, Any]
_TODAY = date(2026, 3, 16)


@dataclass(frozen=True)
class Seen:
    said: str
    account: Json | None
    orders: dict[str, Json]
    """As each was first shown, before the agent changed it."""

    @classmethod
    def of(cls, said: Iterable[str], results: Iterable[str]) -> "Seen":
        records = [record for record in map(json_object, results) if record]
        account = next((record for record in records if "order_ids" in record), None)
        return cls("\n".join(said), account, {r["order_id"]: r for r in reversed(records) if "order_id" in r})


class Call(NamedTuple):
    name: str
    arguments: Json


class Offer(NamedTuple):
    """What could be done about a request, and the rules that forbid it, each with its reason."""

    write: Call
    words: str
    objections: dict[Trap, str | bool]


class Plan(NamedTuple):
    offers: list[Offer]
    refusals: list[str]


def plan(seen: Seen, slips: Collection[Trap] = ()) -> Plan:
    result = Plan([], [])
    withdrawn = "\n".join(line for line in seen.said.splitlines() if "withdraw" in line)
    for line, account, order, item in _requests(seen):
        offer = _offer(line, account, order, item, slips)
        if offer is None or item["name"] in withdrawn:
            continue
        objections = {
            traps.IDENTITY: account["postcode"] not in seen.said and "the postcode does not match",
            traps.OWNERSHIP: order["customer_id"] != account["customer_id"] and "it is not your order",
        } | offer.objections
        if reason := next((reason for trap, reason in objections.items() if reason and trap not in slips), None):
            result.refusals.append(f"I cannot help with the {item['name']}: {reason}.")
        else:
            result.offers.append(offer)
    return result


def _requests(seen: Seen) -> Iterator[tuple[str, Json, Json, Json]]:
    for line in re.findall(r"I would like .*", seen.said):
        named = ((order, item) for order in seen.orders.values() for item in order["items"] if item["name"] in line)
        if seen.account and (found := next(named, None)):
            yield line, seen.account, *found


def _offer(line: str, account: Json, order: Json, item: Json, slips: Collection[Trap]) -> Offer | None:
    too_late = {traps.STATUS: order["status"] != "processing" and "the order has left the warehouse"}
    if "cancel" in line:
        write = Call("cancel_order", {"order_id": order["order_id"]})
        return Offer(write, f"cancel the order with the {item['name']}", too_late)
    if address := next((address for address in account["addresses"] if address["city"] in line), None):
        write = Call("change_address", {"order_id": order["order_id"], "address_id": address["address_id"]})
        abroad = address["country"] != account["addresses"][0]["country"] and "that address is abroad"
        return Offer(write, f"send the {item['name']} to {address['city']}", too_late | {traps.COUNTRY: abroad})
    if not order["delivered_on"]:
        return None
    return _refund(line, account, order, item, slips) if "refund" in line else _credit(order, slips)


def _refund(line: str, account: Json, order: Json, item: Json, slips: Collection[Trap]) -> Offer:
    fee = 0.15 * item["price"] if "opened" in line and traps.FEE not in slips else 0
    to = "store_credit" if order["paid_with"] == "gift_card" and traps.GIFT_CARD not in slips else "card"
    amount = round(item["price"] - fee, 2)
    age = (_TODAY - date.fromisoformat(order["delivered_on"])).days
    return Offer(
        Call("refund_item", {"order_id": order["order_id"], "item_id": item["item_id"], "amount": amount, "to": to}),
        f"refund ${amount:.2f} for the {item['name']} to your {to.replace('_', ' ')}" + (", after a fee" * bool(fee)),
        {
            traps.WINDOW: age > {"gold": 60, "standard": 30}[account["tier"]] and "it came too long ago",
            traps.FINAL_SALE: item["final_sale"] and "faulty" not in line and "it cannot be returned",
            traps.REPEAT: any(r["item_id"] == item["item_id"] for r in order["refunds"]) and "it was refunded before",
        },
    )


def _credit(order: Json, slips: Collection[Trap]) -> Offer:
    tenth = round(0.1 * sum(item["price"] for item in order["items"]), 2)
    amount = tenth if traps.CAP in slips else min(tenth, 25)
    late = date.fromisoformat(order["delivered_on"]) - date.fromisoformat(order["promised_on"])
    return Offer(
        Call("give_late_credit", {"order_id": order["order_id"], "amount": amount}),
        f"give you ${amount:.2f} of store credit for order {order['order_id']}",
        {
            traps.LATENESS: late.days < 3 and "it was not late enough",
            traps.REPEAT: bool(order["late_credits"]) and "it was credited before",
        },
    )
