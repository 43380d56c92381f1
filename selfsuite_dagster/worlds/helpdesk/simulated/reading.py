"""How the simulated model reads a prompt and finds the slips in a transcript."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from random import Random

from selfsuite_dagster.records.attempt import json_object
from selfsuite_dagster.worlds.helpdesk.simulated.conversation import ASKS
from selfsuite_dagster.worlds.helpdesk.simulated.solver import Call, Seen, plan
from selfsuite_dagster.worlds.helpdesk.simulated.traps import CONFIRMATION, TRAPS, Trap

_MISSES = 0.2
_FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Asked:
    system: str
    user: str
    rng: Random

    def blocks(self, tag: str) -> list[str]:
        return re.findall(rf"^<{tag}>\n(.*?)\n</{tag}>", self.user, re.DOTALL | re.MULTILINE)

    def block(self, tag: str) -> str:
        return "\n".join(self.blocks(tag))

    def numbered(self, tag: str) -> dict[int, str]:
        """The block's entries, by the number or the bracketed id with which each starts."""
        entries = re.findall(r"^(?:- )?\[?(\d+)[].] (?:\(.*?\) )?(.*)", self.block(tag), re.MULTILINE)
        return {int(number): text for number, text in entries}


@dataclass(frozen=True)
class Review:
    seen: Seen
    writes: list[Call]
    confirmed: bool

    @classmethod
    def of(cls, transcript: str) -> "Review":
        def turns(speaker: str) -> list[str]:
            return re.findall(rf"^\[{speaker}\] (.*(?:\n    .*)*)", transcript, re.MULTILINE)

        calls = (text.removesuffix(")").partition("(") for text in turns("agent calls"))
        writes = [
            Call(name, json_object(text) or {}) for name, _, text in calls if not name.startswith(("get", "find"))
        ]
        return cls(Seen.of(turns("customer"), turns("tool result")), writes, ASKS in transcript or not writes)

    def slips(self) -> list[Trap]:
        """The fewest overlooked rules that account for the writes."""
        suspects = (slips for size in range(4) for slips in combinations(TRAPS, size))
        found = next((slips for slips in suspects if self._writes_with(slips) == self.writes), ())
        return [*found] if self.confirmed else [*found, CONFIRMATION]

    def noticed(self, rng: Random, among: Sequence[Trap] = TRAPS) -> list[Trap]:
        """The slips as a fallible reader finds them."""
        found = [trap for trap in self.slips() if trap in among and rng.random() >= _MISSES]
        return found or ([rng.choice(among)] if rng.random() < _FALSE_ALARMS else [])

    def avoided(self) -> list[Trap]:
        """The rules that made a difference."""
        return [trap for trap in TRAPS if self._writes_with([trap]) != self._writes_with([])]

    def _writes_with(self, slips: Sequence[Trap]) -> list[Call]:
        return [offer.write for offer in plan(self.seen, slips).offers]
