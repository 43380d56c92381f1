"""The user's own check."""

from selfsuite_dagster.worlds.own.truth import load

__all__ = ["load"]
