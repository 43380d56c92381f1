"""The signal: how a task is graded for memory. It is the one place in the loop that can read a label."""

from collections.abc import Sequence

from selfsuite_dagster.deploy.setup import Setup
from selfsuite_dagster.memory.protocol import Experience, Graded
from selfsuite_dagster.records.deployment import JudgedAttempt
from selfsuite_dagster.records.memory import Lesson


async def experience_of(
    setup: Setup, made: Sequence[JudgedAttempt], kept: int, lessons: tuple[Lesson, ...]
) -> Experience | None:
    """None where there is nothing to learn from: memory is frozen, or the verdict is unknown."""
    attempt = made[kept].attempt
    match setup.arm.signal if setup.learns else "none":
        case "none":
            return None
        case "self":
            return Experience(Graded(attempt, success=None))
        case "oracle":
            assert setup.oracle is not None
            return Experience(Graded(attempt, await setup.oracle(attempt), labelled=True), lessons=lessons)
        case "gate" | "suite":
            graded = {
                number: Graded(judged.attempt, judged.outcome == "pass", judged.verdict.findings)
                for number, judged in enumerate(made)
                if judged.verdict and judged.outcome != "unknown"
            }
            submitted = graded.pop(kept, None)
            return Experience(submitted, tuple(graded.values()), lessons) if submitted else None
