"""A shopper written for this project, not evolved. It searches for the request and buys the first hit as it comes."""

from typing import Any

QUERY_WORDS = 12  # how much of the request goes into the search


def act(observation: dict[str, Any], memory: dict[str, Any]) -> str:
    if observation["page"] == "search":
        words = observation["instruction"].split()[: int(QUERY_WORDS)]
        return f"search[{' '.join(words)}]"
    if observation["page"] == "results":
        buttons = ("back to search", "< prev", "next >")
        products = [link for link in observation["clickables"] if link not in buttons]
        return f"click[{products[0]}]" if products else "click[back to search]"
    return "click[buy now]"
