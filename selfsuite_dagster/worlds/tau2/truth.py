"""tau2's reward: 1 if every part of the task's reward basis holds, else 0. It replays the attempt, offline."""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template, prompts_digest
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.worlds.tau2.environment import Environment
from selfsuite_dagster.worlds.tau2.tasks import Action, Criteria, Entry, Instructions, Party
from selfsuite_dagster.worlds.tau2.world import Tau2World
from selfsuite_dagster.worlds.truth import Truth

_PROMPT = Template(__file__, "scorer")
_SCORING = ThreadPoolExecutor(max_workers=1, thread_name_prefix="tau2-scoring")
# A judge or a lesson may well say a shorter sentence of the truth by chance.
_DISTINCT_WORDS = 10
_DISTINCT_ID = 24

_Call = tuple[Party, str, dict[str, Any]]


class Finding(Record):
    number: int
    evidence: str
    holds: bool


class Findings(Record):
    findings: tuple[Finding, ...]


def load(world: Tau2World) -> "Tau2Truth":
    return Tau2Truth(world)


@dataclass(frozen=True)
class Tau2Truth(Truth):
    world: Tau2World

    def fingerprint(self, task: str) -> str:
        """The replay rests on the domain and the initial state too, which can change and leave an attempt as it was."""
        prompt = prompts_digest("scorer", "worlds/tau2") if self.statements(task) else None
        entry = self.world.entries[task].model_dump(include={"evaluation_criteria", "initial_state"})
        return digest(code_digest("worlds/tau2/truth.py"), prompt, self.world.fingerprint, entry)

    async def reward(self, attempt: Attempt, model: Model) -> float:
        # One at a time and in a thread, so that a batch of attempts keeps no reply waiting.
        if not await asyncio.get_running_loop().run_in_executor(_SCORING, self.passes_checks, attempt):
            return 0.0
        statements = self.statements(attempt.task)
        return float(not statements or await _all_hold(statements, attempt, model))

    def needs_scorer(self, task: str) -> bool:
        return bool(self.statements(task))

    def passes_checks(self, attempt: Attempt) -> bool:
        """The parts of the reward that need no model."""
        criteria, calls = self._criteria(attempt.task), list(_calls(attempt))
        basis = criteria.reward_basis
        return (
            ("COMMUNICATE" not in basis or all(_told(fact, attempt) for fact in criteria.communicate_info or ()))
            and ("ACTION" not in basis or all(_taken(action, calls) for action in criteria.actions or ()))
            and self._state_is_right(self.world.entries[attempt.task], criteria, calls)
        )

    def statements(self, task: str) -> Sequence[str]:
        """The natural-language assertions that count."""
        criteria = self._criteria(task)
        return criteria.nl_assertions or () if "NL_ASSERTION" in criteria.reward_basis else ()

    def hidden_texts(self, task: str) -> Sequence[str]:
        entry, criteria = self.world.entries[task], self._criteria(task)
        sentences = _distinct(*(criteria.nl_assertions or ()), *(entry.description or {}).values(), entry.ticket)
        checks = [assertion.func_name for assertion in criteria.env_assertions or ()]
        names = [name for name in checks if name.startswith("assert_")] + [task] * (len(task) >= _DISTINCT_ID)
        return [*sentences, *names, "evaluation_criteria", "reward_basis"]

    def setup_texts(self, task: str) -> Sequence[str]:
        entry = self.world.entries[task]
        told = entry.user_scenario.instructions
        parts = told.model_dump().values() if isinstance(told, Instructions) else [told]
        actions = (entry.initial_state and entry.initial_state.initialization_actions) or ()
        faults = [action.func_name for action in actions if action.func_name.startswith("break_")]
        return [*_distinct(*parts, entry.user_scenario.persona), *faults]

    def _criteria(self, task: str) -> Criteria:
        return self.world.entries[task].evaluation_criteria or Criteria()

    def _state_is_right(self, entry: Entry, criteria: Criteria, calls: Sequence[_Call]) -> bool:
        if criteria.actions is None and criteria.env_assertions is None:
            return True
        domain = self.world.domain
        reached = Environment(domain, entry.initial_state)
        for party, name, arguments in calls:
            if name in domain.tools[party] and domain.tools[party][name].writes:
                reached.call(party, name, arguments)
        if "DB" in criteria.reward_basis:
            wanted = Environment(domain, entry.initial_state)
            for action in criteria.actions or ():
                wanted.apply(action.requestor, action.name, action.arguments)
            if not reached.same_state(wanted):
                return False
        return "ENV_ASSERTION" not in criteria.reward_basis or all(map(reached.holds, criteria.env_assertions or ()))


def _calls(attempt: Attempt) -> Iterator[_Call]:
    for message in attempt.messages:
        for call in message.tool_calls:
            if (arguments := call.parsed()) is not None:
                yield "user" if message.role == "user" else "assistant", call.name, arguments


def _told(fact: str, attempt: Attempt) -> bool:
    said = (message.content for message in attempt.messages if message.role == "assistant")
    return any(fact.lower() in text.lower().replace(",", "") for text in said if text.strip())


def _taken(action: Action, calls: Sequence[_Call]) -> bool:
    def agrees(given: dict[str, Any]) -> bool:
        keys = given if action.compare_args is None else action.compare_args
        return all(given.get(key, ...) == action.arguments.get(key, ...) for key in keys)

    return any(name == action.name and agrees(arguments) for _, name, arguments in calls)


async def _all_hold(statements: Sequence[str], attempt: Attempt, model: Model) -> bool:
    def one_for_each(reply: Findings) -> None:
        if sorted(finding.number for finding in reply.findings) != list(range(1, len(statements) + 1)):
            raise ValueError(f"Give exactly one finding for each statement, numbered 1 to {len(statements)}.")

    reply = await model.ask(
        _PROMPT.render(statements=statements, transcript=attempt.transcript()), Findings, one_for_each
    )
    return all(finding.holds for finding in reply.findings)


def _distinct(*texts: object) -> list[str]:
    return [text.strip() for text in texts if isinstance(text, str) and len(text.split()) >= _DISTINCT_WORDS]
