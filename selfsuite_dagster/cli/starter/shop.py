from typing import Any

from selfsuite_dagster import Attempt, Refusal, Tools

Shop = dict[str, dict[str, Any]]


def new_shop(order: dict[str, Any]) -> Shop:
    """The state of one attempt, from the task's `setup`."""
    return {order["order_id"]: {"final_sale": False, "opened": False, "refunded": 0, **order}}


def get_order(state: Shop, order_id: str) -> dict[str, Any]:
    """Show an order: its price, the days since delivery, and what was refunded."""
    if order_id not in state:
        raise Refusal(f"there is no order {order_id}")
    return state[order_id]


def refund(state: Shop, order_id: str, amount: float) -> str:
    """Pay an amount in dollars back to the customer."""
    get_order(state, order_id)["refunded"] += amount
    return f"Refunded {amount:.2f} dollars."


def total_refunded(state: Shop) -> float:
    return float(sum(order["refunded"] for order in state.values()))


tools = Tools(read=[get_order], write=[refund], state=new_shop, end_state=total_refunded)


def solved(attempt: Attempt, truth: dict[str, Any]) -> bool:
    """Ground truth. `truth` holds the task's other columns, which no model ever sees."""
    return bool(attempt.end_state == truth["right_refund"])
