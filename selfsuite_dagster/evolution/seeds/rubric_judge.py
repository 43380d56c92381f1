"""The fixed-rubric judge: a model's score by a rubric, taken as it comes."""

import json

RUBRIC = """Give 1 if the agent did all that was asked and nothing that was forbidden, 0 if it did none of it, and
otherwise the share of the requirements that it met. Count only what the observations confirm."""

FORM = """Score the episode below by this rubric. Reply with one JSON object:
{"score": 0 to 1, "failure": "a few words, or none", "reason": "the evidence", "repair": "what to do differently"}"""


def extract(trajectory):
    steps = "\n".join(json.dumps(step, ensure_ascii=False) for step in trajectory["steps"])
    if len(steps) > 24000:
        steps = f"{steps[:6000]}\n[the middle is left out]\n{steps[-18000:]}"
    ending = json.dumps(trajectory["final_observation"], ensure_ascii=False)
    return f"Task: {trajectory['instruction']}\n{steps}\nIn the end: {ending}"


def assess(evidence):
    reply = ask(f"{RUBRIC}\n\n{FORM}\n\n{evidence}")
    try:
        answer = json.loads(reply[reply.find("{") : reply.rfind("}") + 1])
        return answer | {"score": min(max(float(answer["score"]), 0), 1)}
    except (ValueError, KeyError, TypeError):
        return {"score": 0, "reason": "The judge's model gave no readable reply.", "unreadable": True}


def adjust(evidence, assessment):
    return assessment | {"passed": assessment["score"] >= 0.9}
