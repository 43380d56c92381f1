"""The selector: which attempt is submitted."""

from collections.abc import Sequence

from selfsuite_dagster.deploy.setup import Setup
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.base import seeded
from selfsuite_dagster.records.deployment import JudgedAttempt
from selfsuite_dagster.suite.pairwise import keep_preferred
from selfsuite_dagster.suite.selection import Choice, keep_best


async def select(setup: Setup, made: Sequence[JudgedAttempt], model: Model) -> Choice:
    attempts, verdicts = [judged.attempt for judged in made], [judged.verdict for judged in made if judged.verdict]
    if attempts[-1].irreversible:
        return Choice(len(made) - 1, "It made changes that cannot be undone.")
    if len(made) == 1:
        return Choice(0, "It is the only attempt.")
    match setup.arm.selector:
        case "keep_best":
            return keep_best(verdicts, setup.arm.margin)
        case "pairwise":
            return await keep_preferred(attempts, verdicts, setup.materials, model)
        case "random":
            return Choice(seeded("selector", dict(model.sample)).randrange(len(made)), "It was picked at random.")
        case "last":
            return Choice(len(made) - 1, "It is the last attempt.")
