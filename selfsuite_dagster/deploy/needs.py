"""What an arm can call and run, so that a change to anything else leaves its results fresh."""

from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.experiment.retry_arm import RetryArm
from selfsuite_dagster.records.errors import BadInput

_SHOWING = ("records/views.py", "records/attempt.py")
_BRIEFING = (*_SHOWING, "suite/brief.py", "suite/replies.py", "records/verdict.py")
_LEARNING = (*_SHOWING, "memory/protocol.py", "memory/grades.py", "records/memory.py")
JUDGING_CODE = (*_BRIEFING, "suite/judging.py", "suite/folding.py")
LESSONS_CODE = (*_LEARNING, "memory/lessons.py", "memory/ledger.py", "memory/retrieval.py")
PLAYBOOK_CODE = (*_LEARNING, "memory/ace.py", "memory/playbook.py")


def roles_of(arm: RetryArm) -> tuple[Role, ...]:
    """The scorer is not among them: it belongs to whoever supplies the oracle."""
    retries = arm.attempts > 1
    curates = arm.memory == "playbook" and arm.learns
    needed: dict[Role, bool] = {
        "agent": True,
        "customer": True,
        "architect": arm.revise_every is not None,
        "brief": arm.briefing or (arm.judged_by == "suite" and arm.brief),
        "judge": arm.judged_by is not None,
        "feedback": arm.gate_judges and retries,
        "memory": arm.memory == "lessons",
        "reflector": curates,
        "curator": curates,
        "selector": arm.selector == "pairwise" and retries,
    }
    return tuple(role for role, is_needed in needed.items() if is_needed)


def code_of(arm: RetryArm) -> tuple[str, ...]:
    """Files and folders of this package, less those of the attempter, which fingerprints itself."""
    roles = roles_of(arm)
    needed = [
        (True, ("deploy", "suite/replies.py")),
        (arm.judged_by is not None, (*_SHOWING, "suite/folding.py", "records/verdict.py")),
        (arm.uses_suite, ("records/suite.py",)),
        (arm.judged_by == "suite", JUDGING_CODE),
        (arm.briefing, _BRIEFING),
        ("architect" in roles, ("suite/architect.py", "suite/disputes.py")),
        ("feedback" in roles, ("suite/feedback.py",)),
        (arm.judged_by is not None and arm.attempts > 1, ("suite/selection.py",)),
        ("selector" in roles, ("suite/pairwise.py", "suite/effects.py")),
        (arm.thrifty, ("suite/effects.py",)),
        (arm.memory == "lessons", LESSONS_CODE),
        (arm.memory == "playbook", PLAYBOOK_CODE),
        # A frozen playbook has no Curator, whose prompts would include this one.
        (arm.memory == "playbook", ("memory/prompts/curator.guidance.md",)),
    ]
    return tuple(sorted({name for is_needed, names in needed if is_needed for name in names}))


def check_window(arm: RetryArm, task_count: int) -> None:
    """Refuse a window that closes too late for any of a repeat's tasks to meet a revised suite."""
    if arm.revise_every is not None and arm.revise_every >= task_count:
        remedy = f"Set it to {task_count - 1} or less, or give" if task_count > 1 else "Give"
        raise BadInput(
            f"`revise_every: {arm.revise_every}` cannot fire: a repeat has {task_count} tasks, so none would meet "
            f"a revised suite. {remedy} each repeat more tasks."
        )
