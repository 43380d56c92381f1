"""Ranges for the calls and dollars that a run would take: from the journal where it has history, else rough guesses."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from selfsuite_dagster.experiment.model import ModelSettings, Role
from selfsuite_dagster.llm.address import identity
from selfsuite_dagster.llm.call import Call, Usage
from selfsuite_dagster.llm.prices import usd
from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.costs import Expected, Range

GUESSED_CALLS_PER_ATTEMPT: dict[Role, Range] = {
    "agent": Range(4, 25),
    "customer": Range(2, 10),
    "scorer": Range(0, 1),
    "architect": Range(0, 1),
    "brief": Range(1, 3),
    "judge": Range(1, 4),
    "feedback": Range(0, 1),
    "memory": Range(1, 4),
    "reflector": Range(1, 1),
    "curator": Range(1, 1),
    "selector": Range(0, 2),
}
_GUESSED_INPUT_TOKENS = Range(500, 8000)
_GUESSED_OUTPUT_TOKENS = Range(30, 600)
_GUESSED_TOKENS_OF_A_DOCUMENT = Range(500, 6000)
"""What the architect and the proposer write."""
LEEWAY = Range(0.75, 1.25)
"""How far the next run may stray from what was measured."""


class Draw(NamedTuple):
    """Calls can be shared only within one of these."""

    seed: object
    world: object
    repeat: object
    role: str
    model: str


class Need(NamedTuple):
    """The calls that one partition needs of one role, if it ran alone."""

    draw: Draw
    model: ModelSettings
    calls: Range


class History:
    def __init__(self, calls: Iterable[Call]) -> None:
        self.journalled: Counter[Draw] = Counter()
        self._tokens: dict[tuple[object, str, str], Counter[str]] = defaultdict(Counter)
        for call in calls:
            seed, world, repeat = map(call.sample.get, ("seed", "world", "repeat"))
            self.journalled[Draw(seed, world, repeat, call.role, call.model)] += 1
            if call.input_tokens is not None and call.output_tokens is not None:
                self._tokens[world, call.role, call.model].update(
                    calls=1, input=call.input_tokens, cached=call.cached_tokens or 0, output=call.output_tokens
                )

    def usd_per_call(self, need: Need) -> Range | None:
        if seen := self._tokens.get((need.draw.world, need.draw.role, need.draw.model)):
            mean = usd(
                need.model, Usage(*(round(seen[kind] / seen["calls"]) for kind in ("input", "cached", "output")))
            )
            return None if mean is None else LEEWAY.scaled(mean)
        writes_documents = need.draw.role in ("architect", "proposer")
        output = _GUESSED_TOKENS_OF_A_DOCUMENT if writes_documents else _GUESSED_OUTPUT_TOKENS
        low, high = (
            usd(need.model, Usage(int(sent), 0, int(min(written, need.model.max_tokens or written))))
            for sent, written in zip(_GUESSED_INPUT_TOKENS, output, strict=True)
        )
        return None if low is None or high is None else Range(low, high)


def alone(needs: Sequence[Need], history: History) -> Expected:
    """If every call were paid for."""
    needs = [need for need in needs if need.calls.high]
    prices = [history.usd_per_call(need) for need in needs]
    calls = _sum(need.calls for need in needs)
    dollars = _sum(need.calls.times(price) for need, price in zip(needs, prices, strict=True) if price)
    return Expected(calls=Range(math.floor(calls.low), math.ceil(calls.high)), usd=None if None in prices else dollars)


def in_all(needs: Sequence[Need], history: History) -> Expected:
    """At the low end arms share every call that they could, and so does the journal. At the high end none does."""
    covered: dict[tuple[Draw, str], float] = {}
    unshared = []
    for need in needs:
        shared = need.draw, digest(identity(need.model))
        before = covered.get(shared, history.journalled[need.draw])
        covered[shared] = max(before, need.calls.low)
        unshared.append(need._replace(calls=Range(covered[shared] - before, need.calls.high)))
    return alone(unshared, history)


def _sum(ranges: Iterable[Range]) -> Range:
    listed = list(ranges)
    return Range(sum(each.low for each in listed), sum(each.high for each in listed))
