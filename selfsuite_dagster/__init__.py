"""Make a tool-using agent better without labels, and show with paired statistics whether it did."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from selfsuite_dagster.records.attempt import Attempt
    from selfsuite_dagster.worlds.python.tools import Tools

__all__ = ["Attempt", "Tools"]

_HOMES = {"Attempt": "records.attempt", "Tools": "worlds.python.tools"}


def __getattr__(name: str) -> Any:
    """Import a public name when it is first used, which keeps the command line quick to start."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
