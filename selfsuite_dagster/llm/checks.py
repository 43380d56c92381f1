"""What can be known to be wrong with a model before any call."""

from selfsuite_dagster.experiment.model import SIMULATED, ModelSettings, checked_url
from selfsuite_dagster.llm.address import api_key, url_of
from selfsuite_dagster.llm.prices import has_price
from selfsuite_dagster.records.errors import BadInput


def check_model(settings: ModelSettings, budget_usd: float | None) -> None:
    if settings.name == SIMULATED:
        return
    if not settings.name.strip():
        raise BadInput("model.name: this key is required")
    try:
        checked_url(url_of(settings))
    except ValueError as error:
        raise BadInput(f"{'model.base_url' if settings.base_url else 'OPENAI_BASE_URL'}: {error}") from None
    api_key(settings)
    if budget_usd is not None and not has_price(settings):
        raise BadInput(
            f"budget_usd: no price is known for the model '{settings.name}', so the budget could not be held. "
            "Give the model `price: {input: ..., output: ...}`, in USD per million tokens."
        )
