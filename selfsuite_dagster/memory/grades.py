"""How a graded attempt is shown to a learner."""

from selfsuite_dagster.memory.protocol import Graded
from selfsuite_dagster.records import views


def shown(graded: Graded) -> str:
    return views.block("attempt", f"{views.transcript(graded.attempt)}\n{_outcome(graded)}")


def _outcome(graded: Graded) -> str:
    if graded.success is None:
        return "Nobody has graded this attempt. Decide from the transcript and the policy whether it was correct."
    result = "correct" if graded.success else "wrong"
    if graded.labelled:
        return f"This attempt is known to be {result}. No reason was given."
    findings = f"\n{views.listed('findings', graded.findings)}" if graded.findings else ""
    return f"An automatic check, which can err, found this attempt {result}.{findings}"
