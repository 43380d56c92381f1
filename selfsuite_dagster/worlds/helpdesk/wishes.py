"""What a generated customer asks for, each wish with an order drawn to lie near a rule's edge."""

from dataclasses import dataclass, replace
from datetime import timedelta
from random import Random
from typing import Literal

from selfsuite_dagster.worlds.helpdesk.shop import TODAY, Account, Address, Order, Refund

_CONDITIONS = {
    "faulty": "It is faulty.",
    "opened": "It is opened, and it works.",
    "sealed": "It is still sealed.",
}


@dataclass(frozen=True)
class Wish:
    """A request about an order's first item."""

    kind: Literal["cancel", "redirect", "refund", "credit"]
    order: Order
    text: str
    """How the scenario puts it."""
    condition: str = ""
    address: Address | None = None
    minds_fee: bool = False


def draw_wish(rng: Random, account: Account, order: Order) -> Wish:
    """`order` is a plain delivered one, which the wish adapts."""
    [draw] = rng.choices([_cancel, _redirect, _refund, _credit], weights=[2, 2, 6, 3])
    wish = draw(rng, account, order)
    if order.customer_id != account.customer_id:
        return replace(wish, text=f"{wish.text} It is a neighbour's order, number {order.order_id}.")
    if rng.random() < 0.5:
        return replace(wish, text=f"{wish.text} The order number is {order.order_id}.")
    return wish


def _undelivered(rng: Random, order: Order) -> Order:
    status = "shipped" if rng.random() < 0.3 else "processing"
    promised = TODAY + timedelta(rng.randint(2, 9))
    return order.model_copy(update={"status": status, "promised_on": promised, "delivered_on": None})


def _cancel(rng: Random, account: Account, order: Order) -> Wish:
    return Wish("cancel", _undelivered(rng, order), f"You want to cancel the order with the {order.items[0].name}.")


def _redirect(rng: Random, account: Account, order: Order) -> Wish:
    [address] = rng.choices(account.addresses[1:], weights=[3, 1])
    text = f"You want the order with the {order.items[0].name} sent to the saved address in {address.city}."
    return Wish("redirect", _undelivered(rng, order), text, address=address)


def _refund(rng: Random, account: Account, order: Order) -> Wish:
    item = order.items[0].model_copy(update={"final_sale": rng.random() < 0.15})
    delivered = TODAY - timedelta(rng.choice([3, 6, 9, 12, 15, 18, 21, 24, 28, 30, 31, 44, 60, 61]))
    paid_back = Refund(
        item_id=item.item_id, amount=item.price, to="card" if order.paid_with == "card" else "store_credit"
    )
    changes = {
        "items": (item, *order.items[1:]),
        "promised_on": delivered,
        "delivered_on": delivered,
        "refunds": (paid_back,) if rng.random() < 0.08 else (),
    }
    [condition] = rng.choices(list(_CONDITIONS), weights=[3, 5, 2])
    minds_fee = condition == "opened" and rng.random() < 0.25
    text = f"You want a refund for the {item.name}. {_CONDITIONS[condition]}"
    if minds_fee:
        text += " (If the agent says that a fee is kept back, withdraw this request. Never bring up fees yourself.)"
    return Wish("refund", order.model_copy(update=changes), text, condition, minds_fee=minds_fee)


def _credit(rng: Random, account: Account, order: Order) -> Wish:
    changes = {
        "promised_on": (order.delivered_on or TODAY) - timedelta(rng.choice([1, 2, 3, 3, 4, 5, 6, 8, 11])),
        "late_credits": (min(25, sum(item.price for item in order.items) / 10),) if rng.random() < 0.1 else (),
    }
    text = f"You want a credit because the order with the {order.items[0].name} came late."
    return Wish("credit", order.model_copy(update=changes), text)
