"""The shop's records."""

from datetime import date
from typing import Literal

from pydantic import JsonValue

from selfsuite_dagster.records.base import Record

TODAY = date(2026, 3, 16)
Destination = Literal["card", "store_credit"]


class Address(Record):
    address_id: str
    city: str
    country: str


class Account(Record):
    customer_id: str
    name: str
    email: str
    postcode: str
    tier: Literal["standard", "gold"]
    addresses: tuple[Address, ...]


class Item(Record):
    item_id: str
    name: str
    price: float
    final_sale: bool = False


class Refund(Record):
    item_id: str
    amount: float
    to: Destination


class Order(Record):
    order_id: str
    customer_id: str
    status: Literal["processing", "shipped", "delivered", "cancelled"]
    items: tuple[Item, ...]
    paid_with: Literal["card", "gift_card"]
    address_id: str
    promised_on: date
    delivered_on: date | None = None
    refunds: tuple[Refund, ...] = ()
    late_credits: tuple[float, ...] = ()


class Case(Record):
    """A task's setup: what the customer is told, and the shop as it stands when they get in touch."""

    id: str
    scenario: str
    accounts: tuple[Account, ...]
    orders: tuple[Order, ...]


class NotFound(Exception):
    """A tool was given a name that no record has."""


class Shop:
    """One copy of the records. Records are immutable, so a copy is two small tables."""

    def __init__(self, case: Case) -> None:
        self.accounts = {account.customer_id: account for account in case.accounts}
        self.orders = {order.order_id: order for order in case.orders}

    def order(self, order_id: str) -> Order:
        if order_id not in self.orders:
            raise NotFound(f"There is no order {order_id}.")
        return self.orders[order_id]

    def change(self, order: Order, **changes: object) -> Order:
        self.orders[order.order_id] = order.model_copy(update=changes)
        return self.orders[order.order_id]

    def state(self) -> JsonValue:
        """All that tools can change. The order in which items were refunded does not count."""
        settled = (o.model_copy(update={"refunds": tuple(sorted(o.refunds, key=repr))}) for o in self.orders.values())
        return {order.order_id: order.model_dump(mode="json") for order in settled}
