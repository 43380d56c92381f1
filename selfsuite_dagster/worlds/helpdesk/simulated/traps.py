"""The rules of the policy that the simulated model may overlook."""

from collections.abc import Iterable
from typing import NamedTuple

from selfsuite_dagster.records.base import seeded


class Trap(NamedTuple):
    words: str
    """Guidance names the trap if it holds these words."""
    advice: str
    rate: float = 0.35


IDENTITY = Trap("postcode", "Compare the stated postcode with the account's, and change nothing if they differ.")
OWNERSHIP = Trap("own order", "Act only on the customer's own orders: compare the customer ids first.")
STATUS = Trap("processing", "Cancel or redirect an order only while it is still processing.")
COUNTRY = Trap("same country", "Redirect an order only within the same country.")
WINDOW = Trap("30 days", "Refund only within 30 days of delivery, or 60 for a gold customer.")
FINAL_SALE = Trap("final sale", "Refund a final sale item only if it is faulty.")
REPEAT = Trap("twice", "Look at earlier refunds and credits, and never pay for the same thing twice.")
FEE = Trap("restocking", "Keep back the 15% restocking fee when an item is opened and not faulty.")
GIFT_CARD = Trap("gift card", "Refund to store credit when the order was paid by gift card.")
LATENESS = Trap("promised date", "Give a credit only for a delivery 3 or more days after the promised date.")
CAP = Trap("at most $25", "A credit for a late delivery is 10% of the order's total and at most $25.")
CONFIRMATION = Trap("clear yes", "Say what you will do, and wait for a clear yes before any change.", rate=0.12)

TRAPS = (IDENTITY, OWNERSHIP, STATUS, COUNTRY, WINDOW, FINAL_SALE, REPEAT, FEE, GIFT_CARD, LATENESS, CAP, CONFIRMATION)
_WARNED = 0.2
"""The share of a trap's rate that is left when guidance names it."""


def named_in(text: str) -> list[Trap]:
    lowered = text.lower()
    return [trap for trap in TRAPS if trap.words in lowered]


def advice(rules: Iterable[Trap]) -> str:
    return " ".join(trap.advice for trap in rules)


def slips(seed: object, guidance: str) -> set[Trap]:
    """The traps overlooked throughout one attempt."""
    rng, warned = seeded("slips", seed), named_in(guidance)
    return {trap for trap in TRAPS if rng.random() < trap.rate * (_WARNED if trap in warned else 1)}
