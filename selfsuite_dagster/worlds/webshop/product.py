"""A product as upstream's files give it, and as the shop shows it."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, model_validator

from selfsuite_dagster.records.base import Record, seeded

UNPRICED = 100.0
LEVEL_SEPARATOR = "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"


class Product(Record):
    """All that a shopper can see."""

    asin: str
    title: str
    description: str
    bullets: tuple[str, ...]
    options: dict[str, tuple[str, ...]]
    prices: tuple[float, ...]
    """One price, or the two ends of a range."""

    @property
    def price_tag(self) -> str:
        return " to ".join(f"${price}" for price in self.prices)

    @property
    def price(self) -> float:
        """What it costs at the till. Upstream draws this from the range on every start, and we draw it once."""
        return seeded("price", self.asin).uniform(self.prices[0], self.prices[-1])

    @property
    def searchable_text(self) -> str:
        options = (f"{name}: {', '.join(values)}" for name, values in self.options.items())
        return " ".join([self.title, self.description, *self.bullets[:1], *options])


class Facts(Record):
    """What only the reward knows of a product."""

    query: str
    categories: tuple[str, ...]
    attributes: tuple[str, ...]
    wanted_attributes: tuple[str, ...]
    """Those that the product's own goals ask for."""
    nouns: tuple[str, ...] | None


class Annotation(BaseModel):
    """An entry of items_ins_v2.json."""

    attributes: tuple[str, ...] = ()
    instruction: str | None = None
    instruction_attributes: tuple[str, ...] | None = None

    @model_validator(mode="after")
    def _can_be_scored(self) -> "Annotation":
        if self.instruction and not self.instruction_attributes:
            raise ValueError("an instruction needs its instruction_attributes")
        return self


def _prices(text: Any) -> list[str | float]:
    if not text:
        return [UNPRICED]
    if not isinstance(text, str) or "$" not in text:
        raise ValueError(f"expected a price such as '$9.99' or '$9.99 - $12.00', not {text!r:.40}")
    return [re.sub(r"[^\d.]", "", part) for part in text.split("$")[1:3]]


class _Choice(BaseModel):
    value: str


class Listing(BaseModel):
    """An entry of items_shuffle.json."""

    asin: str
    name: str
    full_description: str
    small_description: list[str] | str
    customization_options: Annotated[dict[str, list[_Choice] | None], BeforeValidator(lambda given: given or {})]
    pricing: Annotated[tuple[float, ...], BeforeValidator(_prices)] = (UNPRICED,)
    category: str
    query: str
    product_category: str

    def product(self) -> Product:
        bullets = self.small_description
        options = {
            name.lower(): tuple(choice.value.strip().replace("/", " | ").lower() for choice in choices)
            for name, choices in self.customization_options.items()
            if choices is not None
        }
        return Product(
            asin=self.asin,
            title=self.name,
            description=self.full_description,
            bullets=(bullets,) if isinstance(bullets, str) else tuple(bullets),
            options=options,
            prices=self.pricing,
        )

    def facts(self, annotation: Annotation, nouns: tuple[str, ...] | None) -> Facts:
        return Facts(
            query=self.query.lower().strip(),
            categories=tuple(level.strip() for level in self.product_category.split(LEVEL_SEPARATOR)),
            attributes=annotation.attributes,
            wanted_attributes=annotation.instruction_attributes or (),
            nouns=nouns,
        )
