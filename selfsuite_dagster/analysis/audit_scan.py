"""Looks through journalled prompts for strings that a world declares hidden."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ahocorasick_rs import AhoCorasick

from selfsuite_dagster.experiment.model import EXPERIMENT_ROLES
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.views import one_line

if TYPE_CHECKING:
    from selfsuite_dagster.llm.journal import CallPrompt, Journal


@dataclass(frozen=True)
class Leak:
    call: "CallPrompt"
    message_role: str

    @property
    def shown_to_agent(self) -> bool:
        return self.call.role == "agent" and self.message_role != "assistant"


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

    async def leaks(self, keys: Collection[str], turns: Iterable[Message]) -> Mapping[str, Leak]:
        """Where each hidden text was seen in these calls, by the agent if at all.

        No leak is what a customer was told and then said, nor what the agent said without having been shown it.
        """
        leaks: dict[str, Leak] = {}
        told: dict[str, set[str]] = defaultdict(set)
        for call in self._journal.prompts(keys) if self._hits else ():
            for role, texts in (self._hits[message] for message in call.messages if message in self._hits):
                if call.role == "customer" and role == "system":
                    told[call.key] |= texts
                for text in texts if call.role not in EXPERIMENT_ROLES else ():
                    if text not in leaks or not leaks[text].shown_to_agent:
                        leaks[text] = Leak(call, role)
        if unprompted := {text for text, leak in leaks.items() if not leak.shown_to_agent}:
            for text in unprompted & self._agents_own(turns):
                del leaks[text]
        for key, texts in told.items():
            if texts & leaks.keys():
                for said in texts & self._finder.find(await self._journal.get(key) or ""):
                    leaks.pop(said, None)
        return leaks

    def _agents_own(self, turns: Iterable[Message]) -> set[str]:
        """Stored attempts tell this also for an agent whose own calls are not in the journal."""
        said: set[str] = set()
        heard: set[str] = set()
        for turn in turns:
            text = "\n".join([turn.content, *(call.arguments for call in turn.tool_calls)])
            (said if turn.role == "assistant" else heard).update(self._finder.find(text))
        return said - heard
