"""The one way to a model: each distinct request is paid for once, within the budget, and journalled before use."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from selfsuite_dagster.experiment.model import SIMULATED, ModelSettings
from selfsuite_dagster.llm import chat_api
from selfsuite_dagster.llm.address import public_url, url_of
from selfsuite_dagster.llm.call import CHARACTERS_PER_TOKEN, Answer, Call, Json, Reply, Request, Usage
from selfsuite_dagster.llm.checks import check_model
from selfsuite_dagster.llm.errors import UnusableReply
from selfsuite_dagster.llm.faults import Fault
from selfsuite_dagster.llm.prices import unanswered_usd, usd
from selfsuite_dagster.llm.retries import Retries
from selfsuite_dagster.llm.throttle import Throttle
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import BadInput, Stop

if TYPE_CHECKING:
    from selfsuite_dagster.llm.endpoint import Endpoint
    from selfsuite_dagster.llm.journal import Journal

LocalModel = Callable[[Json], Json]
"""From a chat completions request, with a `seed` drawn from the sample, to the reply's message."""

_log = logging.getLogger("selfsuite")


class Client:
    def __init__(
        self,
        journal: "Journal",
        concurrency: int = 16,
        budget_usd: float | None = None,
        local: Mapping[str, LocalModel] = {},
    ) -> None:
        self.journal = journal
        self._budget_usd = budget_usd
        self._local = local
        self._throttle = Throttle(concurrency)
        self._endpoints: dict[tuple[object, ...], Endpoint] = {}
        self._pending: dict[str, asyncio.Task[Reply]] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._warned: set[str] = set()

    async def complete(self, request: Request) -> Reply:
        self._throttle.raise_if_stopped()
        if request.key not in self._pending:
            self._pending[request.key] = asyncio.create_task(self._complete(request))
        # A caller that is cancelled must not take a paid call down with it.
        return await asyncio.shield(self._pending[request.key])

    def turn(self, key: str) -> asyncio.Lock:
        """A lock for work that this process should do once, however many ask for it."""
        return self._turns.setdefault(key, asyncio.Lock())

    def stop(self, reason: str) -> None:
        """End every waiting call with `Stop`, and refuse new ones. Calls in flight still land."""
        self._throttle.stop(reason)

    async def forget(self, error: BaseException) -> None:
        """Have the replies behind a failure asked afresh next time. Their cost stays counted."""
        if isinstance(error, UnusableReply):
            await self.journal.forget(error.calls)
        elif error.__cause__:
            await self.forget(error.__cause__)

    async def close(self) -> None:
        self.stop("the run has ended")
        await asyncio.gather(*self._pending.values(), return_exceptions=True)
        for endpoint in self._endpoints.values():
            await endpoint.close()

    async def _complete(self, request: Request) -> Reply:
        try:
            return Reply.model_validate_json(await self.journal.get(request.key) or await self._pay(request))
        except Stop as stop:
            self.stop(str(stop))
            raise
        finally:
            del self._pending[request.key]

    async def _pay(self, request: Request) -> str:
        if local := self._local.get(request.settings.name):
            return await self._record(request, _local_answer(local, request))
        endpoint, retries = self._endpoint(request.settings), Retries(request.settings)
        while True:
            # The slot is held until the call is journalled, so a kill or the budget loses no more than the slots.
            async with self._throttle:
                await self._check_budget()
                self._throttle.raise_if_stopped()
                lowerings, began = self._throttle.lowerings, time.monotonic()
                try:
                    answer = await endpoint.send(request)
                except Fault as fault:
                    if fault.kind == "busy":
                        self._throttle.lower(lowerings)
                    seconds = time.monotonic() - began
                    if fault.unanswered and (cost := unanswered_usd(request, seconds)):
                        await self.journal.charge(cost)
                    wait = retries.wait_after(fault, seconds, endpoint.answered)
                else:
                    self._throttle.regain()
                    return await self._record(request, answer)
            await self._throttle.sleep(wait)

    async def _check_budget(self) -> None:
        if self._budget_usd is not None and (spent := await self.journal.spent()) >= self._budget_usd:
            raise Stop(f"the budget of ${self._budget_usd:g} is spent (${spent:.4f} so far). Raise budget_usd to go on")

    async def _record(self, request: Request, answer: Answer) -> str:
        settings = request.settings
        cost = usd(settings, answer.usage)
        url = "" if settings.name in self._local else public_url(settings)
        origin = request.key, request.role, settings.name, url, dict(request.sample)
        call = Call(*origin, *answer.usage, cost, answer.settings, answer.notices)
        stored = await self.journal.record(call, request.parts, answer.reply.model_dump_json(exclude_defaults=True))
        for notice in {f"The model '{settings.name}' {notice}." for notice in answer.notices} - self._warned:
            self._warned.add(notice)
            _log.warning(notice)
        if cost is None and self._budget_usd is not None:
            self.stop(f"the model '{settings.name}' reports no usage, so budget_usd cannot be held. Remove it to go on")
        return stored

    def _endpoint(self, settings: ModelSettings) -> "Endpoint":
        key = url_of(settings), settings.api_key_env, settings.name, settings.api, settings.reasoning_effort
        if key not in self._endpoints:
            from selfsuite_dagster.llm.endpoint import Endpoint

            if settings.name == SIMULATED:
                raise BadInput(f"the model '{SIMULATED}' plays only in the helpdesk world")
            check_model(settings, self._budget_usd)
            self._endpoints[key] = Endpoint(settings)
        return self._endpoints[key]


def _local_answer(model: LocalModel, request: Request) -> Answer:
    message = model(chat_api.body(request) | {"seed": int(digest(dict(request.sample))[:8], 16)})
    reply = chat_api.read_message(request, message, message.get("finish_reason"))
    written = len(reply.message.content) + sum(len(call.arguments) for call in reply.message.tool_calls)
    usage = Usage(request.characters // CHARACTERS_PER_TOKEN, 0, written // CHARACTERS_PER_TOKEN, 0)
    return Answer(reply, usage, {"api": "local"})
