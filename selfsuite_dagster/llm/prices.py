"""Dollars for tokens: the price in the experiment file, else the list price that genai-prices knows."""

from functools import cache
from importlib.metadata import version

from selfsuite_dagster.experiment.model import SIMULATED, ModelSettings
from selfsuite_dagster.llm.address import public_url
from selfsuite_dagster.llm.call import CHARACTERS_PER_TOKEN, Request, Usage

_TOKENS_WRITTEN_A_SECOND = 100


def usd(settings: ModelSettings, usage: Usage) -> float | None:
    """None where the price or the usage is unknown."""
    if settings.name == SIMULATED:
        return 0.0
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    cached = min(usage.cached_tokens or 0, usage.input_tokens)
    if price := settings.price:
        cached_price = price.input if price.cached_input is None else price.cached_input
        fresh = usage.input_tokens - cached
        return (fresh * price.input + cached * cached_price + usage.output_tokens * price.output) / 1e6
    if provider := list_provider(settings.name, public_url(settings)):
        import genai_prices

        tokens = genai_prices.Usage(
            input_tokens=usage.input_tokens, cache_read_tokens=cached, output_tokens=usage.output_tokens
        )
        return float(genai_prices.calc_price(tokens, settings.name, provider_id=provider).total_price)
    return None


def unanswered_usd(request: Request, seconds: float) -> float | None:
    """What a try that was lost may have been billed: its prompt, and output for as long as it lasted."""
    written = int(seconds * _TOKENS_WRITTEN_A_SECOND)
    written = min(written, request.settings.max_tokens or written)
    return usd(request.settings, Usage(request.characters // CHARACTERS_PER_TOKEN, output_tokens=written))


def price_version(settings: ModelSettings) -> object:
    """Changes whenever the model's price may have, without loading the price list."""
    return settings.price or f"as listed in genai-prices {version('genai-prices')}"


def has_price(settings: ModelSettings) -> bool:
    return usd(settings, Usage(input_tokens=1, output_tokens=1)) is not None


@cache
def list_provider(name: str, url: str) -> str | None:
    """Whose list price applies: the provider at that URL, else (as behind a gateway) the model's maker."""
    import genai_prices

    for provider_url in (url, None):
        try:
            return genai_prices.calc_price(genai_prices.Usage(), name, provider_api_url=provider_url).provider.id
        except LookupError:
            continue
    return None
