"""WebShop's ground truth: the reward of the purchase that an episode ended with."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from typing import Any, cast

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.worlds.truth import Truth
from selfsuite_dagster.worlds.webshop.goals import goal_for
from selfsuite_dagster.worlds.webshop.reward import Item, reward
from selfsuite_dagster.worlds.webshop.world import TAGGER, WebShop

_TAGGING = ThreadPoolExecutor(max_workers=1)
"""Keeps spaCy off the event loop, and on one thread so that its model is loaded once."""


class PurchaseReward(Truth):
    success_threshold = 1.0

    def __init__(self, shop: WebShop) -> None:
        self._shop = shop

    def fingerprint(self, task: str) -> str:
        """One for all tasks, since any product may be bought."""
        return self._fingerprint

    async def reward(self, attempt: Attempt, model: Model) -> float:
        if attempt.end_state is None:
            return 0.0
        purchase = cast(dict[str, Any], attempt.end_state)
        asin, _, combination = attempt.task.rpartition("-")
        wanted, bought = await self.item(asin), await self.item(purchase["asin"])
        goal = goal_for(wanted.product, int(combination))
        return reward(goal, wanted, bought, purchase["options"], bought.product.price)

    async def item(self, asin: str) -> Item:
        product, facts = self._shop.catalogue.look_up(asin)
        if facts.nouns is not None:
            return Item(product, facts, facts.nouns)
        return Item(product, facts, await asyncio.wrap_future(_TAGGING.submit(title_nouns, product.title)))

    @cached_property
    def _fingerprint(self) -> str:
        code = [code_digest(f"worlds/webshop/{name}.py") for name in ("truth", "reward", "goals", "product")]
        tagger = None if self._shop.files.nouns else version(TAGGER)
        return digest(code, self._shop.catalogue.manifest, tagger)


@lru_cache(maxsize=65_536)
def title_nouns(title: str) -> tuple[str, ...]:
    return tuple(token.text.lower() for token in _tagger()(title) if token.pos_ in ("NOUN", "PROPN"))


@cache
def _tagger() -> Any:
    import spacy

    return spacy.load(TAGGER, exclude=["ner", "lemmatizer"])


def load(world: WebShop) -> Truth:
    return PurchaseReward(world)
