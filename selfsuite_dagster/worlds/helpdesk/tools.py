"""The agent's tools. They check that records exist, and leave the policy to the agent."""

from abc import ABC, abstractmethod
from functools import cache
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field, ValidationError
from pydantic.alias_generators import to_snake
from pydantic_core import to_json

from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.task import Tool
from selfsuite_dagster.worlds.helpdesk.shop import Destination, NotFound, Refund, Shop
from selfsuite_dagster.worlds.protocol import ToolResult

Dollars = Annotated[float, Field(gt=0, description="In dollars."), AfterValidator(lambda amount: round(amount, 2))]


class Action(Record, ABC):
    """A tool: its fields are the arguments, and its docstring is the description."""

    writes: ClassVar[bool] = True

    @abstractmethod
    def run(self, shop: Shop) -> object: ...


class FindCustomer(Action):
    """Get a customer's account, with their saved addresses and the ids of their orders."""

    writes = False
    email: str

    def run(self, shop: Shop) -> object:
        for account in shop.accounts.values():
            if account.email.casefold() == self.email.strip().casefold():
                own = [order.order_id for order in shop.orders.values() if order.customer_id == account.customer_id]
                return {**account.model_dump(), "order_ids": own}
        raise NotFound(f"No account has the email {self.email}.")


class GetOrder(Action):
    """Get an order, with its items, dates, refunds and credits."""

    writes = False
    order_id: str

    def run(self, shop: Shop) -> object:
        return shop.order(self.order_id)


class CancelOrder(Action):
    """Cancel a whole order and release its payment."""

    order_id: str

    def run(self, shop: Shop) -> object:
        return shop.change(shop.order(self.order_id), status="cancelled")


class ChangeAddress(Action):
    """Send an order to another of its customer's saved addresses."""

    order_id: str
    address_id: str

    def run(self, shop: Shop) -> object:
        order = shop.order(self.order_id)
        if all(address.address_id != self.address_id for address in shop.accounts[order.customer_id].addresses):
            raise NotFound(f"The order's customer has no saved address {self.address_id}.")
        return shop.change(order, address_id=self.address_id)


class RefundItem(Action):
    """Pay the customer an amount for one item of an order."""

    order_id: str
    item_id: str
    amount: Dollars
    to: Destination

    def run(self, shop: Shop) -> object:
        order = shop.order(self.order_id)
        if all(item.item_id != self.item_id for item in order.items):
            raise NotFound(f"The order has no item {self.item_id}.")
        return shop.change(
            order, refunds=(*order.refunds, Refund(item_id=self.item_id, amount=self.amount, to=self.to))
        )


class GiveLateCredit(Action):
    """Give the customer store credit for an order that was delivered late."""

    order_id: str
    amount: Dollars

    def run(self, shop: Shop) -> object:
        order = shop.order(self.order_id)
        return shop.change(order, late_credits=(*order.late_credits, self.amount))


ACTIONS: dict[str, type[Action]] = {
    to_snake(action.__name__): action
    for action in (FindCustomer, GetOrder, CancelOrder, ChangeAddress, RefundItem, GiveLateCredit)
}


@cache
def tools() -> tuple[Tool, ...]:
    return tuple(_described(name, action) for name, action in ACTIONS.items())


def _described(name: str, action: type[Action]) -> Tool:
    schema = action.model_json_schema()
    return Tool(name=name, description=schema.pop("description"), parameters=schema, writes=action.writes)


def run_tool(shop: Shop, name: str, arguments: dict[str, Any]) -> ToolResult:
    try:
        return ToolResult(to_json(ACTIONS[name].model_validate(arguments).run(shop)).decode())
    except ValidationError as error:
        return ToolResult("; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors()), error=True)
    except NotFound as error:
        return ToolResult(str(error), error=True)
