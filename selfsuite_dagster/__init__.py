"""Make a tool-using agent better without labels, and show with paired statistics whether it did."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from selfsuite_dagster.agents.own import AgentTask, AgentTool
    from selfsuite_dagster.production.export import Export
    from selfsuite_dagster.production.wrapped import Result
    from selfsuite_dagster.records.attempt import Attempt
    from selfsuite_dagster.records.errors import SelfsuiteError
    from selfsuite_dagster.records.verdict import Verdict
    from selfsuite_dagster.worlds.python.tools import Refusal, Tools

__all__ = ["AgentTask", "AgentTool", "Attempt", "Export", "Refusal", "Result", "SelfsuiteError", "Tools", "Verdict"]

_HOMES = {
    "AgentTask": "agents.own",
    "AgentTool": "agents.own",
    "Attempt": "records.attempt",
    "Export": "production.export",
    "Refusal": "worlds.python.tools",
    "Result": "production.wrapped",
    "SelfsuiteError": "records.errors",
    "Tools": "worlds.python.tools",
    "Verdict": "records.verdict",
}


def __getattr__(name: str) -> Any:
    """Import a public name when it is first used, which keeps the command line quick to start."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
