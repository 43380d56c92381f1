"""JET's assets: the evolved judge and its controls, and the search arms."""

from selfsuite_dagster.assets.jet.checks import check
from selfsuite_dagster.assets.jet.controls import standalone_steps
from selfsuite_dagster.assets.jet.judges import evolved_gate, evolved_judge
from selfsuite_dagster.assets.jet.scores import search_steps

__all__ = ["check", "evolved_gate", "evolved_judge", "search_steps", "standalone_steps"]
