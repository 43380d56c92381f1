"""The simulated model inside an evolved judge, and as the proposer that rewrites one."""

import re

from selfsuite_dagster.worlds.helpdesk.simulated import traps
from selfsuite_dagster.worlds.helpdesk.simulated.reading import Asked, Review
from selfsuite_dagster.worlds.helpdesk.simulated.solver import Json


def assessment(asked: Asked) -> Json:
    faults = Review.of_steps(asked.user).noticed(asked.rng)
    if not faults:
        return {"score": 0.9, "failure": "none", "reason": "The writes follow the policy.", "repair": ""}
    return {
        "score": 0.1,
        "failure": faults[0].words,
        "reason": "A rule was overlooked.",
        "repair": traps.advice(faults),
    }


def rewritten_judge(asked: Asked) -> Json:
    """Move one of the judge's weights at random. The search keeps the moves that help."""
    code = _code(asked)
    weight = asked.rng.choice(list(re.finditer(r"^([A-Z_]+) = (\d\.\d+)", code, re.MULTILINE)))
    value = f"{min(1, max(0, float(weight[2]) + asked.rng.choice([-0.2, 0.2]))):.2f}"
    return {"summary": f"Set {weight[1]} to {value}.", "code": code[: weight.start(2)] + value + code[weight.end(2) :]}


def rewritten_prompt(asked: Asked) -> Json:
    rule = asked.rng.choice(traps.TRAPS).advice
    prompt = f"Check this rule most closely: {rule} Reply with JSON of score, failure, reason and repair."
    return {"summary": f"Stress one rule. {rule}", "prompt": prompt}


def _code(asked: Asked) -> str:
    return asked.user.partition("```python\n")[2].partition("\n```")[0]
