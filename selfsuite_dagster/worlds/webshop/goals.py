"""A goal is a product's instruction, one combination of its options and a price cap."""

import math
from dataclasses import dataclass

from selfsuite_dagster.records.base import seeded
from selfsuite_dagster.worlds.webshop.product import Product

NO_CAP = 1_000_000.0


@dataclass(frozen=True)
class Goal:
    options: dict[str, str]
    price_cap: float

    def request(self, instruction: str) -> str:
        """In upstream's wording."""
        options = ", and ".join(f"{name}: {value}" for name, value in self.options.items())
        price = f", and price lower than {self.price_cap:.2f} dollars" if self.price_cap < NO_CAP else ""
        return instruction + (f" with {options}" if options else "") + price


def sample_combinations(product: Product, most: int) -> list[int]:
    """The numbers of a few of the product's combinations of options, drawn without listing them all."""
    count = math.prod(map(len, product.options.values()))
    return seeded("goals", product.asin).sample(range(count), min(most, count))


def goal_for(product: Product, combination: int) -> Goal:
    options = {}
    for name, values in sorted(product.options.items()):
        combination, choice = divmod(combination, len(values))
        options[name] = values[choice]
    return Goal(options, _price_cap(product))


def _price_cap(product: Product) -> float:
    """The higher of two draws from the next four multiples of ten, as upstream sets it."""
    next_ten = int(product.price // 10 + 1) * 10
    caps = range(next_ten, 1000, 10)[:4]
    return float(max(seeded("cap", product.asin).sample(caps, 2))) if len(caps) >= 2 else NO_CAP
