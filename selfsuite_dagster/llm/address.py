"""Where a model is served, which key goes there, and what of that may be written down."""

import os
import re
from urllib.parse import parse_qsl, unquote, urlsplit

from selfsuite_dagster.experiment.model import SIMULATED, ModelSettings
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import code_digest

OPENAI = "https://api.openai.com/v1"


def url_of(settings: ModelSettings) -> str:
    return settings.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI


def public_url(settings: ModelSettings) -> str:
    """The URL without its user, password and query, any of which may be a secret."""
    url = urlsplit(url_of(settings))
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}".rstrip("/")


def identity(settings: ModelSettings) -> dict[str, object]:
    """All of a model's settings that affect its answers."""
    known: dict[str, object] = {"id": settings.id} if settings.id else {"name": settings.name}
    if not settings.id and settings.name != SIMULATED:
        known["url"] = public_url(settings)
    if settings.name == SIMULATED:
        known["rules"] = code_digest("worlds/helpdesk/simulated")
    options = {
        "reasoning_effort": settings.reasoning_effort,
        "temperature": settings.temperature,
        "max_tokens": settings.max_tokens,
        "extra_body": settings.extra_body or None,
    }
    return known | {name: value for name, value in options.items() if value is not None}


def is_openai(settings: ModelSettings) -> bool:
    return f".{urlsplit(url_of(settings)).hostname}".endswith(".api.openai.com")


def api_key(settings: ModelSettings) -> str | None:
    """OPENAI_API_KEY goes to no server that a file names, unless the file names that variable too."""
    if settings.base_url and not settings.api_key_env and not is_openai(settings):
        return None
    variable = settings.api_key_env or "OPENAI_API_KEY"
    key = os.environ.get(variable, "").strip()
    if not key and (settings.api_key_env or is_openai(settings)):
        raise BadInput(f"the model '{settings.name}' needs a key: set the environment variable {variable}")
    if not (key.isascii() and key.isprintable()):
        raise BadInput(f"the environment variable {variable} holds characters that no key has")
    return key or None


def scrubbed(text: str, settings: ModelSettings) -> str:
    """An endpoint's words on one short line, less any secret that they repeat."""
    url = urlsplit(url_of(settings))
    secrets = [api_key(settings), url.password or url.username, unquote(url.password or "")]
    secrets += [value for name, value in parse_qsl(url.query) if name != "api-version"]
    for secret in filter(None, secrets):
        text = text.replace(secret, "[secret]")
    # OpenAI quotes both ends of a wrong key.
    text = re.sub(r"\bsk-[\w*.-]+", "[secret]", text)
    return "".join(filter(str.isprintable, " ".join(text.split())[:400]))
