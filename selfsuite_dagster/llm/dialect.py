"""Adapts a request to what an endpoint has refused."""

import re
from collections.abc import Set
from typing import NamedTuple

from selfsuite_dagster.llm import chat_api, responses_api
from selfsuite_dagster.llm.call import Json, Request

CHAT_API = "chat completions"
"""Among the refusals, it stands for the whole API."""
_ESSENTIAL = {"model", "messages", "input", "tools", "store"}
_SCHEMA = r"response_format|text\.format|json.schema|structured output|\bgrammar\b"
_NAMED_BY = {
    "response_format": _SCHEMA,
    "text": _SCHEMA,
    "reasoning_effort": r"reasoning.effort|does not support thinking",
    "reasoning": r"reasoning.effort|['\"`]reasoning['\"`]",
    "include": r"encrypted.content|['\"`]include['\"`]",
}
_WANTS_RESPONSES = re.compile(r"v1/responses|responses api|tools with reasoning", re.IGNORECASE)


class Adapted(NamedTuple):
    responses: bool
    body: Json
    notices: list[str]

    @property
    def path(self) -> str:
        return responses_api.PATH if self.responses else chat_api.PATH

    @property
    def parameters(self) -> Json:
        return {name: value for name, value in self.body.items() if name not in _ESSENTIAL}

    @property
    def settings(self) -> Json:
        """What was really used, for the record."""
        used = {name: "json_schema" if _NAMED_BY.get(name) == _SCHEMA else v for name, v in self.parameters.items()}
        return {"api": "responses" if self.responses else "chat", **used}


def adapted(request: Request, refused: Set[str]) -> Adapted:
    switched = CHAT_API in refused
    responses = switched or request.settings.api == "responses"
    body = (responses_api.body if responses else chat_api.body)(request) | request.settings.extra_body
    notices = ["refused chat completions, so the Responses API was used"] if switched else []
    if "max_tokens" in refused and "max_tokens" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")
        notices.append("refused max_tokens, so max_completion_tokens was tried")
    for name in sorted(refused & body.keys()):
        del body[name]
        notices.append(f"refused {name}, so it was left out")
    return Adapted(responses, body, notices)


def refused_part(sent: Adapted, complaint: str) -> str | None:
    """The part of the request that a complaint names first, if the request can do without it."""
    if not sent.responses and _WANTS_RESPONSES.search(complaint):
        return CHAT_API
    patterns = {name: _NAMED_BY.get(name, rf"\b{re.escape(name)}\b") for name in sent.parameters}
    found = [(m.start(), name) for name, p in patterns.items() if (m := re.search(p, complaint, re.IGNORECASE))]
    return min(found)[1] if found else None
