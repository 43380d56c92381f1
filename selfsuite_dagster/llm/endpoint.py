"""One model on one server: a single try at a request, over HTTP."""

import asyncio
from collections.abc import Set

import httpx2
import openai
import orjson

from selfsuite_dagster.experiment.model import ModelSettings
from selfsuite_dagster.llm import chat_api, responses_api
from selfsuite_dagster.llm.address import api_key, is_openai, public_url, url_of
from selfsuite_dagster.llm.call import CHARACTERS_PER_TOKEN, Answer, Json, Request, Usage
from selfsuite_dagster.llm.dialect import CHAT_API, Adapted, adapted, refused_part
from selfsuite_dagster.llm.faults import Fault, fault_of

TRUNCATING = (
    "reported far fewer prompt tokens than were sent: the server is probably truncating prompts, "
    "which voids the results. Raise its context size"
)


class Endpoint:
    def __init__(self, settings: ModelSettings) -> None:
        url, key = httpx2.URL(url_of(settings)), api_key(settings)
        # The SDK would send OpenAI's account names, from the environment, to any server.
        unsent = [] if is_openai(settings) else ["OpenAI-Organization", "OpenAI-Project"]
        unsent += [] if key else ["Authorization"]
        self._headers: dict[str, str | openai.Omit] = dict.fromkeys(unsent, openai.omit)
        self._sdk = openai.AsyncOpenAI(
            base_url=public_url(settings),
            api_key=key or "none",
            default_query=dict(url.params),
            max_retries=0,
            timeout=None,
            http_client=openai.DefaultAioHttpClient(
                auth=(url.username, url.password) if url.userinfo else None,
                limits=httpx2.Limits(max_connections=4096, keepalive_expiry=4),
            ),
        )
        self._refused: set[str] = set()
        self.answered = 0

    async def send(self, request: Request) -> Answer:
        """Raises a `Fault`. What the endpoint refuses is remembered only once doing without it has worked."""
        refused = set(self._refused)
        while True:
            try:
                answer = await self._send(request, refused)
            except _Adaptable as refusal:
                refused |= {refusal.part, *self._refused}
                continue
            self._refused |= refused
            self.answered += 1
            return answer

    async def _send(self, request: Request, refused: Set[str]) -> Answer:
        sent = adapted(request, refused)
        try:
            response = await self._post(sent, request.settings.timeout_seconds)
        except Fault as fault:
            part = refused_part(sent, fault.complaint) if fault.kind in ("refused", "model") else None
            if part == CHAT_API and request.settings.api == "chat":
                raise Fault("model", f"{fault.complaint} (set `api: auto` or `api: responses`)") from None
            if part:
                raise _Adaptable(part) from None
            raise
        try:
            reply, usage = (responses_api.read if sent.responses else chat_api.read)(request, response)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise Fault("broken", f"not a completion: {response}", unanswered=True) from None
        return Answer(reply, usage, sent.settings, sent.notices + [TRUNCATING] * _truncated(request, usage))

    async def _post(self, sent: Adapted, timeout_seconds: float) -> Json:
        try:
            async with asyncio.timeout(timeout_seconds):
                content = orjson.dumps(sent.body)
                response = await self._sdk.post(
                    sent.path, content=content, cast_to=httpx2.Response, options={"headers": self._headers}
                )
        except openai.APIStatusError as error:
            raise fault_of(error.status_code, _complaint(error.body), error.response.headers) from None
        except openai.APIConnectionError as error:
            cause = str(error.__cause__ or error)
            connected = "Cannot connect" not in cause
            raise Fault("broken" if connected else "unreachable", cause, unanswered=connected) from None
        except TimeoutError:
            raise Fault("busy", f"no answer within {timeout_seconds:g} s", unanswered=True) from None
        return _parsed(response)

    async def close(self) -> None:
        await self._sdk.close()


class _Adaptable(Exception):
    def __init__(self, part: str) -> None:
        self.part = part


def _parsed(response: httpx2.Response) -> Json:
    try:
        parsed = orjson.loads(response.content)
    except orjson.JSONDecodeError:
        parsed = None
    if not isinstance(parsed, dict):
        raise Fault("broken", f"not a completion: {response.text}")
    if parsed.get("error"):  # Gateways pass errors on with status 200.
        raise fault_of(response.status_code, _complaint(parsed["error"]), response.headers)
    return parsed


def _complaint(error: object) -> str:
    if isinstance(error, dict) and "message" in error:
        details = ", ".join(str(error[name]) for name in ("param", "code", "type") if error.get(name))
        return f"{error['message']} ({details})" if details else str(error["message"])
    return str(error)


def _truncated(request: Request, usage: Usage) -> bool:
    """Under half of the usual count, on a prompt that is long enough to tell."""
    expected = request.characters / CHARACTERS_PER_TOKEN
    return usage.input_tokens is not None and expected > 1000 and usage.input_tokens < expected / 2
