"""Looks through journalled prompts for strings that a world declares hidden."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ahocorasick_rs import AhoCorasick

from selfsuite_dagster.experiment.model import EXPERIMENT_ROLES
from selfsuite_dagster.records.views import one_line

if TYPE_CHECKING:
    from selfsuite_dagster.llm.journal import CallPrompt, Journal


@dataclass(frozen=True)
class Leak:
    text: str
    call: "CallPrompt"
    message_role: str


class _Finder:
    def __init__(self, texts: Iterable[str]) -> None:
        self._spelled = [(spelling, text) for text in texts if text.strip() for spelling in _spellings(text)]
        self._automaton = AhoCorasick([spelling for spelling, _ in self._spelled]) if self._spelled else None

    def find(self, text: str) -> set[str]:
        matches = self._automaton.find_matches_as_indexes(text, overlapping=True) if self._automaton else []
        return {self._spelled[index][1] for index, _, _ in matches}


def _spellings(text: str) -> set[str]:
    """As it stands, inside JSON, indented inside a transcript, and on one line as in a lesson."""
    text = text.strip()
    escaped = (json.dumps(text, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False))
    return {text, *escaped, "\n    ".join(text.splitlines()), one_line(text)}


class LeakScan:
    """One world's calls, with each distinct message searched once however many calls and arms hold it."""

    def __init__(self, journal: "Journal", keys: Collection[str], hidden: Iterable[str], public: Iterable[str]) -> None:
        self._journal, self._finder = journal, _Finder(hidden)
        self._public = {text for each in public for text in self._finder.find(each)}
        self.found: set[str] = set()
        """The keys that the journal has."""
        messages: set[str] = set()
        for call in journal.prompts(keys):
            self.found.add(call.key)
            messages.update(call.messages)
        self._hits: dict[str, tuple[str, set[str]]] = {}
        for message in journal.messages(messages):
            if texts := self._finder.find(message.text) - self._public:
                self._hits[message.hash] = message.role, texts

    async def leaks(self, keys: Collection[str]) -> Mapping[str, Leak]:
        """The first sight of each hidden text in these calls, less what a customer was told and then said."""
        leaks: dict[str, Leak] = {}
        told: dict[str, set[str]] = defaultdict(set)
        for call in self._journal.prompts(keys) if self._hits else ():
            for role, texts in (self._hits[message] for message in call.messages if message in self._hits):
                if call.role == "customer" and role == "system":
                    told[call.key] |= texts
                for text in texts if call.role not in EXPERIMENT_ROLES else ():
                    if text not in leaks or (call.role == "agent" and leaks[text].call.role != "agent"):
                        leaks[text] = Leak(text, call, role)
        for key, texts in told.items():
            if texts & leaks.keys():
                for said in texts & self._finder.find(await self._journal.get(key) or ""):
                    leaks.pop(said, None)
        return leaks
