"""An exported arm, ready to judge transcripts or to run around an agent."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from selfsuite_dagster.llm.checks import check_model
from selfsuite_dagster.production.arguments import encoding
from selfsuite_dagster.production.contents import Contents, Manifest
from selfsuite_dagster.production.models import connected
from selfsuite_dagster.production.wrapped import WrappedAgent
from selfsuite_dagster.records.attempt import ReadBack
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.suite import Suite
from selfsuite_dagster.records.verdict import Verdict
from selfsuite_dagster.suite.judging import judge_attempt
from selfsuite_dagster.worlds.own.worker import run_to_end
from selfsuite_dagster.worlds.python.tools import Tools, as_text
from selfsuite_dagster.worlds.recorded.formats import read_recording
from selfsuite_dagster.worlds.recorded.messages import as_attempt


class Export:
    """A folder that `selfsuite export` wrote. Threads, event loops and processes may share it."""

    def __init__(self, folder: str | Path) -> None:
        self._contents = Contents(Path(folder).resolve())
        self._manifest, self.provenance = self._contents.read(Manifest)
        self.suite = self._contents.read(Suite)[0] if self._manifest.arm.uses_suite else None

    def judge(self, messages: Sequence[Any], *, state: object = None) -> Verdict:
        """Judge OpenAI chat messages. `state` is the records that the agent touched, as they stand now."""
        return run_to_end(self.ajudge(messages, state=state))

    async def ajudge(self, messages: Sequence[Any], *, state: object = None) -> Verdict:
        if self.suite is None:
            raise BadInput(f"{self._contents.folder} holds no suite, since its arm uses none")
        with encoding("messages"):
            messages = from_json(to_json(messages))
        manifest = self._manifest
        transcript = read_recording("messages", {"messages": messages}).transcript
        attempt = as_attempt("", transcript.messages, transcript.ending, manifest.materials)
        if state is not None:
            with encoding("state"):
                text = as_text(state)
                text.encode()  # A string is taken as it is, and may hold half of a surrogate pair.
            attempt = attempt.model_copy(update={"read_back": ReadBack(status="observed", text=text)})
        with tempfile.TemporaryDirectory() as journal:  # Judging leaves no copy of the transcript behind.
            async with connected(manifest, Path(journal)) as model:
                return await judge_attempt(self.suite, attempt, manifest.materials, model, brief=manifest.arm.brief)

    def wrap(
        self,
        tools: Tools,
        agent: Callable[..., Any] | None = None,
        *,
        fresh_copies: bool = False,
        journal: str | Path | None = None,
        budget_usd: float | None = None,
    ) -> WrappedAgent:
        """Put `agent(task, tools, guidance)`, or else the ReAct agent, in the arm's loop.

        `fresh_copies` declares that the tools change nothing real. `journal` is the folder or Postgres URL
        that records every write, in place of `journal/` in the export. `budget_usd` caps all that it has recorded.
        """
        if not isinstance(tools, Tools):
            raise BadInput(f"wrap takes Tools(read=[...], write=[...]) first, not a {type(tools).__name__}")
        if not (agent is None or callable(agent)):
            raise BadInput(
                f"wrap takes the agent as a function of (task, tools, guidance), not a {type(agent).__name__}"
            )
        for model in self._manifest.models.values():  # Now, and not once the agent has written.
            check_model(model, budget_usd)
        journal = journal or self._contents.folder / "journal"
        return WrappedAgent(self._contents, self._manifest, self.suite, tools, agent, fresh_copies, journal, budget_usd)
