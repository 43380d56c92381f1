"""One shopping episode, through upstream's pages and actions."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from pydantic import JsonValue

from selfsuite_dagster.worlds.programs import Episode, InvalidAction
from selfsuite_dagster.worlds.webshop.product import Product

if TYPE_CHECKING:
    from selfsuite_dagster.worlds.webshop.catalogue import Catalogue

HITS_PER_PAGE = 10
LONGEST_ACTION = 5000
_ACTION = re.compile(r"(search|click)\[(.+)\]")

Links = dict[str, Callable[[], None]]


class ShoppingEpisode(Episode):
    """Each page is a method that shows its text and says where its links lead."""

    def __init__(self, catalogue: "Catalogue", instruction: str, max_steps: int) -> None:
        self._catalogue, self._instruction, self._steps_left = catalogue, instruction, max_steps
        self._purchase: JsonValue = None
        self.done = False
        self._search_page()

    def step(self, action: JsonValue) -> None:
        """As upstream, an action that the page does not offer uses up a step and changes nothing."""
        if not isinstance(action, str) or len(action) > LONGEST_ACTION:
            raise InvalidAction(f"An action is text of at most {LONGEST_ACTION} characters, not {action!r:.80}.")
        if match := _ACTION.match(action):
            verb, argument = match[1], match[2].lower()
            if verb == "search":
                self._results_page(argument, 1)
            elif argument in self._links:
                self._links[argument]()
        self._steps_left -= 1
        self.done = self._purchase is not None or self._steps_left <= 0

    def end_state(self) -> JsonValue:
        return self._purchase

    def _search_page(self) -> None:
        self._show("search", ["WebShop", "Search"], {})

    def _results_page(self, keywords: str, number: int) -> None:
        hits = self._catalogue.search(keywords)
        products = [self._catalogue.at(hit) for hit in hits[(number - 1) * HITS_PER_PAGE : number * HITS_PER_PAGE]]
        turns: Links = {"< Prev": partial(self._results_page, keywords, number - 1)} if number > 1 else {}
        turns["Next >"] = partial(self._results_page, keywords, number + 1)
        back = partial(self._results_page, keywords, number)
        items: Links = {product.asin: partial(self._item_page, product, {}, back) for product in products}
        rows = [text for product in products for text in (product.asin, product.title, product.price_tag)]
        texts = ["Back to Search", f"Page {number} (Total results: {len(hits)})", *turns, *rows]
        self._show("results", texts, {"Back to Search": self._search_page} | turns | items)

    def _item_page(self, product: Product, chosen: dict[str, str], back: Callable[[], None]) -> None:
        here = partial(self._item_page, product, chosen, back)
        ways_back = self._ways_back(back)
        choices: Links = {
            value: partial(self._item_page, product, chosen | {name: value}, back)
            for name, values in product.options.items()
            for value in values
        }
        buttons: Links = {
            "Description": partial(self._detail_page, "description", (product.description,), chosen, here),
            "Features": partial(self._detail_page, "features", product.bullets, chosen, here),
            "Reviews": partial(self._detail_page, "reviews", (), chosen, here),  # upstream loads none
            "Buy Now": partial(self._last_page, product, chosen),
        }
        options = [text for name, values in product.options.items() for text in (name, *values)]
        texts = [*ways_back, *options, product.title, f"Price: {product.price_tag}", "Rating: N.A.", *buttons]
        self._show("item", texts, choices | ways_back | buttons, chosen)

    def _detail_page(self, page: str, texts: tuple[str, ...], chosen: dict[str, str], back: Callable[[], None]) -> None:
        ways_back = self._ways_back(back)
        self._show(page, [*ways_back, *texts], ways_back, chosen)

    def _last_page(self, product: Product, chosen: dict[str, str]) -> None:
        """Upstream prints the reward here. This page is a receipt and no more."""
        self._purchase = {"asin": product.asin, "options": {**chosen}}
        self._show("done", ["Purchased", product.asin, product.title, f"Price: {product.price_tag}"], {}, chosen)

    def _ways_back(self, back: Callable[[], None]) -> Links:
        return {"Back to Search": self._search_page, "< Prev": back}

    def _show(self, page: str, texts: list[str], links: Links, chosen: dict[str, str] | None = None) -> None:
        self._links = {label.lower(): follow for label, follow in links.items()}
        self.observation = {
            "instruction": self._instruction,
            "page": page,
            "text": " [SEP] ".join(text.strip() for text in texts),
            "clickables": [*self._links],
            "chosen": {**(chosen or {})},
        }
