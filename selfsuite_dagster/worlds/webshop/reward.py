"""WebShop's reward (Yao et al., 2022), with its quirks, since they are the benchmark."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from selfsuite_dagster.worlds.webshop.goals import Goal
from selfsuite_dagster.worlds.webshop.product import Facts, Product

# WebShop's own list (princeton-nlp/WebShop, MIT licence), in its order, since the exact reward rests on both.
COLOURS = """
    alabaster apricot aqua ash asphalt azure banana beige black blue blush bordeaux bronze brown burgundy camel camo
    caramel champagne charcoal cheetah chestnut chocolate christmas coffee cognac copper coral cranberry cream crystal
    dark denim eggplant elephant espresso fuchsia gold granite grape graphite grass gray green grey heather indigo
    ivory ivy khaki lavender lemon leopard light lilac lime magenta maroon mauve merlot midnight mint mocha multicolor
    mushroom mustard natural navy nude olive orange peach pewter pink plum purple rainbow red rose royal rust sand
    sapphire seashell silver skull slate steel stone stonewash sunflower tan taupe teal tiger turquoise violet walnut
    wheat white wine yellow
""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Item:
    """A product, with all that the reward reads of it."""

    product: Product
    facts: Facts
    nouns: tuple[str, ...]


def reward(goal: Goal, wanted: Item, bought: Item, chosen: Mapping[str, str], price: float) -> float:
    attributes = wanted.facts.wanted_attributes
    hits = sum(_has_attribute(bought, attribute) for attribute in attributes)
    hits += sum(_has_option(chosen.values(), option) for option in goal.options.items())
    hits += price <= goal.price_cap
    return hits / (len(attributes) + len(goal.options) + 1) * _type_match(wanted, bought)


def _type_match(wanted: Item, bought: Item) -> float:
    overlap = len(set(wanted.nouns) & set(bought.nouns)) / len(wanted.nouns) if wanted.nouns else 0.2
    if overlap < 0.1:
        return 0.1 if overlap else 0.0
    shared_levels = len(set(wanted.facts.categories) & set(bought.facts.categories))
    return 1.0 if wanted.facts.query == bought.facts.query or shared_levels >= 2 or overlap > 0.2 else 0.5


def _has_attribute(bought: Item, attribute: str) -> bool:
    texts = bought.product.title, " ".join(bought.product.bullets), bought.product.description
    return any(attribute in text.lower() for text in texts) or _matches_any(attribute, bought.facts.attributes)


def _has_option(chosen: Iterable[str], option: tuple[str, str]) -> bool:
    """A chosen value shrinks to a colour that it contains, but a wanted one only to a colour that it equals."""
    return _matches_any(_colour_in(option), map(_colour_in, chosen))


def _colour_in(text_or_pair: str | tuple[str, str]) -> str:
    return next((colour for colour in COLOURS if colour in text_or_pair), str(text_or_pair))


def _matches_any(text: str, others: Iterable[str]) -> bool:
    from thefuzz import fuzz

    return any(fuzz.token_set_ratio(other, text) > 85 for other in others)
