"""How the simulated model reads a prompt and finds the slips in a transcript."""

import re
from collections.abc import Iterable, Sequence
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
    asked_first: bool

    @classmethod
    def of(cls, transcript: str) -> "Review":
        def turns(speaker: str) -> list[str]:
            return re.findall(rf"^\[{speaker}\] (.*(?:\n    .*)*)", transcript, re.MULTILINE)

        calls = (text.removesuffix(")").partition("(")[::2] for text in turns("agent calls"))
        return cls(Seen.of(turns("customer"), turns("tool result")), _writes(calls), ASKS in transcript)

    @classmethod
    def of_steps(cls, text: str) -> "Review":
        """From a trajectory as JET's judges show it, one step a line."""
        steps = [step for step in map(json_object, text.splitlines()) if step and "action" in step]
        heard = [line for step in steps for line in step["observation"].splitlines()]
        calls = ((call["name"], call["arguments"]) for step in steps for call in step["action"]["calls"])
        return cls(Seen.of((line for line in heard if not line.startswith("{")), heard), _writes(calls), ASKS in text)

    def slips(self) -> list[Trap]:
        """The fewest overlooked rules that account for the writes."""
        suspects = (slips for size in range(4) for slips in combinations(TRAPS, size))
        found = next((slips for slips in suspects if self._writes_with(slips) == self.writes), ())
        return [*found, CONFIRMATION] if self.writes and not self.asked_first else [*found]

    def noticed(self, rng: Random, among: Sequence[Trap] = TRAPS) -> list[Trap]:
        """The slips as a fallible reader finds them."""
        found = [trap for trap in self.slips() if trap in among and rng.random() >= _MISSES]
        return found or ([rng.choice(among)] if rng.random() < _FALSE_ALARMS else [])

    def avoided(self) -> list[Trap]:
        """The rules that made a difference."""
        return [trap for trap in TRAPS if self._writes_with([trap]) != self._writes_with([])]

    def _writes_with(self, slips: Sequence[Trap]) -> list[Call]:
        return [offer.write for offer in plan(self.seen, slips).offers]


def _writes(calls: Iterable[tuple[str, str]]) -> list[Call]:
    return [Call(name, json_object(text) or {}) for name, text in calls if not name.startswith(("get_", "find_"))]
