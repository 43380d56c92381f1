"""Refuses a world whose extra is not installed."""

from importlib.util import find_spec

from selfsuite_dagster.records.errors import BadInput


def require_extra(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise BadInput(f"A {extra} world needs the extra of that name: pip install 'selfsuite-dagster[{extra}]'")
