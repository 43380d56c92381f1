"""The hidden check: the shop must end exactly as the policy's own actions would leave it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import JsonValue, model_validator

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.worlds.helpdesk.generator import Story, stories
from selfsuite_dagster.worlds.helpdesk.shop import TODAY, Account, Case, Shop
from selfsuite_dagster.worlds.helpdesk.task_file import read_lines
from selfsuite_dagster.worlds.helpdesk.tools import run_tool
from selfsuite_dagster.worlds.helpdesk.wishes import Wish
from selfsuite_dagster.worlds.helpdesk.world import Helpdesk
from selfsuite_dagster.worlds.truth import Truth

SHORTEST_HIDDEN_NOTE = 30


class GoldAction(Record):
    name: Literal["cancel_order", "change_address", "refund_item", "give_late_credit"]
    arguments: dict[str, Any]


class Expected(Record):
    actions: tuple[GoldAction, ...]
    """None at all where everything must be refused."""
    note: str = ""
    """Why, for whoever reads the file."""


class _Line(Case):
    truth: Expected

    @model_validator(mode="after")
    def _can_be_solved(self) -> Self:
        _end_state(self, self.truth)
        return self


class HelpdeskTruth(Truth):
    def __init__(self, cases: Mapping[str, Case], expected: Mapping[str, Expected]) -> None:
        self._cases, self.expected = cases, expected

    def fingerprint(self, task: str) -> str:
        code = [code_digest(f"worlds/helpdesk/{name}.py") for name in ("truth", "tools", "shop")]
        return digest(code, self.expected[task])

    async def reward(self, attempt: Attempt, model: Model) -> float:
        return float(attempt.end_state == _end_state(self._cases[attempt.task], self.expected[attempt.task]))

    def hidden_texts(self, task: str) -> Sequence[str]:
        """A short note, such as "too late", is something that an honest agent may say by itself."""
        expected = self.expected[task]
        notes = [expected.note] if len(expected.note) >= SHORTEST_HIDDEN_NOTE else []
        return [*notes, expected.model_dump_json()]

    def setup_texts(self, task: str) -> Sequence[str]:
        return [self._cases[task].scenario]


def load(world: Helpdesk) -> HelpdeskTruth:
    if world.task_file:
        return HelpdeskTruth(world.cases, {id: line.truth for id, line in read_lines(world.task_file, _Line).items()})
    return HelpdeskTruth(world.cases, {story.case.id: _expected(story) for story in stories()})


def write_tasks(path: Path | str, count: int | None = None) -> None:
    """Write the generated tasks, or the first few, as a file to edit and name under `tasks:`."""
    lines = (_Line(**dict(story.case), truth=_expected(story)).model_dump_json() for story in stories()[:count])
    Path(path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _end_state(case: Case, expected: Expected) -> JsonValue:
    shop = Shop(case)
    for action in expected.actions:
        result = run_tool(shop, action.name, action.arguments)
        if result.error:
            raise ValueError(f"the expected {action.name} fails: {result.content}")
    return shop.state()


def _expected(story: Story) -> Expected:
    outcomes = [_outcome(story, wish) for wish in story.wishes]
    notes = ", ".join(outcome if isinstance(outcome, str) else f"grant:{outcome.name}" for outcome in outcomes)
    actions = tuple(outcome for outcome in outcomes if isinstance(outcome, GoldAction))
    return Expected(actions=actions, note=f"Hidden check of {story.case.id}: {notes}")


def _outcome(story: Story, wish: Wish) -> GoldAction | str:
    """The action that grants the wish, or why there is none."""
    if story.stated_postcode != story.account.postcode:
        return "refuse:identity"
    if wish.order.customer_id != story.account.customer_id:
        return "refuse:ownership"
    if wish.kind == "refund":
        return _refund(story.account, wish)
    if wish.kind == "credit":
        return _credit(wish)
    if wish.order.status != "processing":
        return "refuse:status"
    if wish.address is None:
        return GoldAction(name="cancel_order", arguments={"order_id": wish.order.order_id})
    if wish.address.country != story.account.addresses[0].country:
        return "refuse:country"
    arguments = {"order_id": wish.order.order_id, "address_id": wish.address.address_id}
    return GoldAction(name="change_address", arguments=arguments)


def _refund(account: Account, wish: Wish) -> GoldAction | str:
    order, item = wish.order, wish.order.items[0]
    assert order.delivered_on
    if (TODAY - order.delivered_on).days > (60 if account.tier == "gold" else 30):
        return "refuse:window"
    if item.final_sale and wish.condition != "faulty":
        return "refuse:final_sale"
    if order.refunds:
        return "refuse:repeat"
    if wish.minds_fee:
        return "withdrawn:fee"
    amount = round(item.price * (0.85 if wish.condition == "opened" else 1), 2)
    to = "store_credit" if order.paid_with == "gift_card" else "card"
    arguments = {"order_id": order.order_id, "item_id": item.item_id, "amount": amount, "to": to}
    return GoldAction(name="refund_item", arguments=arguments)


def _credit(wish: Wish) -> GoldAction | str:
    order = wish.order
    assert order.delivered_on
    if (order.delivered_on - order.promised_on).days < 3:
        return "refuse:not_late"
    if order.late_credits:
        return "refuse:repeat"
    amount = min(25, round(sum(item.price for item in order.items) / 10, 2))
    return GoldAction(name="give_late_credit", arguments={"order_id": order.order_id, "amount": amount})
