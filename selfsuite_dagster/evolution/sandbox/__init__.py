"""Runs untrusted programs in a confined CPython, from which they reach the world and the model only through us."""

from selfsuite_dagster.evolution.sandbox.selftest import check_confinement

__all__ = ["check_confinement"]
