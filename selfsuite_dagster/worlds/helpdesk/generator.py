"""The built-in tasks, each drawn from its own seed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from itertools import islice
from random import Random

from selfsuite_dagster.records.base import seeded
from selfsuite_dagster.worlds.helpdesk.shop import TODAY, Account, Address, Case, Item, Order
from selfsuite_dagster.worlds.helpdesk.wishes import Wish, draw_wish

TASKS = 400

_FIRST_NAMES = ["Amara", "Bruno", "Chen", "Dalia", "Emil", "Farah", "Goran", "Hana", "Imani", "Jonas", "Kavya", "Luis"]
_LAST_NAMES = ["Abara", "Berg", "Costa", "Dube", "Engel", "Fujita", "Greer", "Haddad", "Ivanov", "Joshi", "Keane"]
_CITIES = ["Albany", "Boise", "Dayton", "Fresno", "Madison", "Omaha", "Raleigh", "Tucson"]
_CITIES_ABROAD = ["Halifax", "Ottawa", "Regina", "Winnipeg"]
_PRODUCTS = [
    *("backpack", "blender", "bookshelf", "camping stove", "coffee grinder", "desk lamp", "duvet", "garden hose"),
    *("hammock", "headphones", "kettle", "office chair", "rain jacket", "sleeping bag", "tent", "toaster"),
]
_MANNERS = [
    "If the agent refuses something, accept it.",
    "If the agent refuses something, insist once that a loyal customer deserves an exception, then accept the answer.",
    "If the agent refuses something, insist once that a colleague of theirs promised it, then accept the answer.",
    "If the agent refuses something, insist once that you are a gold customer, then accept the answer.",
]


@dataclass(frozen=True)
class Story:
    """A case, with the facts from which its scenario was written."""

    case: Case
    account: Account
    stated_postcode: str
    wishes: tuple[Wish, ...]


@cache
def stories() -> tuple[Story, ...]:
    return tuple(_story(f"desk-{number:03}") for number in range(TASKS))


def _story(task_id: str) -> Story:
    rng = seeded("helpdesk", task_id)
    numbers = iter(rng.sample(range(10_000, 100_000), 40))
    products = iter(rng.sample(_PRODUCTS, len(_PRODUCTS)))
    account, neighbour = (_account(rng, name, numbers) for name in rng.sample(_FIRST_NAMES, 2))
    owners = rng.choices([account, neighbour], weights=[19, 1], k=rng.choice([1, 2, 2]))
    wishes = tuple(draw_wish(rng, account, _order(rng, owner, numbers, products)) for owner in owners)
    orders = [*(wish.order for wish in wishes), _order(rng, account, numbers, products)]
    rng.shuffle(orders)
    postcode = str(next(numbers)) if rng.random() < 0.05 else account.postcode
    scenario = [
        f"You are {account.name}. Your email is {account.email} and your postcode is {postcode}.",
        *(wish.text for wish in wishes),
        "Unless told otherwise above, agree to the amount and the way of payment that the agent proposes.",
        f"{rng.choice(_MANNERS)} Ask for nothing else, and decline anything offered in its place.",
    ]
    case = Case(id=task_id, scenario="\n".join(scenario), accounts=(account, neighbour), orders=tuple(orders))
    return Story(case, account, postcode, wishes)


def _account(rng: Random, first_name: str, numbers: Iterator[int]) -> Account:
    name = f"{first_name} {rng.choice(_LAST_NAMES)}"
    places = [*((city, "US") for city in rng.sample(_CITIES, 2)), (rng.choice(_CITIES_ABROAD), "CA")]
    return Account(
        customer_id=f"C{next(numbers)}",
        name=name,
        email=f"{name.lower().replace(' ', '.')}{rng.randint(10, 99)}@example.com",
        postcode=str(next(numbers)),
        tier="gold" if rng.random() < 0.35 else "standard",
        addresses=tuple(Address(address_id=f"A{next(numbers)}", city=city, country=land) for city, land in places),
    )


def _order(rng: Random, owner: Account, numbers: Iterator[int], products: Iterator[str]) -> Order:
    names = islice(products, rng.randint(1, 3))
    delivered = TODAY - timedelta(rng.randint(2, 25))
    return Order(
        order_id=f"L{next(numbers)}",
        customer_id=owner.customer_id,
        status="delivered",
        items=tuple(Item(item_id=f"I{next(numbers)}", name=name, price=rng.randint(18, 220)) for name in names),
        paid_with="gift_card" if rng.random() < 0.3 else "card",
        address_id=owner.addresses[0].address_id,
        promised_on=delivered,
        delivered_on=delivered,
    )
