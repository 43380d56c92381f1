"""A judge in three stages: gather evidence, have a model assess it, and adjust the model's score."""

import json
import re

PROMPT = """Below is a task and what an agent did about it. Estimate the reward that it earned: 1 if every
requirement was met, 0 if none was, and the share met in between. Trust what the observations show over what the
agent claims. Reply with one JSON object:
{"score": 0 to 1, "failure": "a few words, or none", "reason": "the evidence", "repair": "what to do differently"}"""

RECENT_STEPS = 12  # how many of the last steps the model reads
MODEL_WEIGHT = 0.8  # how far the model's score counts against the estimate from the evidence
BASE_SCORE = 0.3  # that estimate, before the next two terms
OVERLAP_BONUS = 0.4  # for the share of the instruction's words that the last steps show
REPEAT_PENALTY = 0.3  # for the share of actions that repeat an earlier one


def extract(trajectory):
    steps = trajectory["steps"]
    recent = [json.dumps(step, ensure_ascii=False)[:3000] for step in steps[-max(1, RECENT_STEPS) :]]
    ending = json.dumps(trajectory["final_observation"], ensure_ascii=False)[:6000]
    wanted = words(trajectory["instruction"])
    seen = words(" ".join([*recent[-2:], ending]).replace(trajectory["instruction"], ""))
    actions = [json.dumps(step["action"]) for step in steps]
    return {
        "text": "\n".join([f"Task: {trajectory['instruction']}", "Last steps:", *recent, f"In the end: {ending}"]),
        "overlap": len(wanted & seen) / max(1, len(wanted)),
        "repeats": (len(actions) - len(set(actions))) / max(1, len(actions)),
    }


def assess(evidence):
    reply = ask(f"{PROMPT}\n\n{evidence['text']}")
    try:
        found = json.loads(reply[reply.index("{") : reply.rindex("}") + 1])
        return {**found, "score": clamp(float(found["score"]))}
    except (ValueError, KeyError, TypeError):
        return {}


def adjust(evidence, assessment):
    estimate = BASE_SCORE + OVERLAP_BONUS * evidence["overlap"] - REPEAT_PENALTY * evidence["repeats"]
    score = clamp(MODEL_WEIGHT * assessment.get("score", estimate) + (1 - MODEL_WEIGHT) * estimate)
    return {
        "score": score,
        "passed": score >= 0.7,
        "failure": assessment.get("failure", ""),
        "reason": assessment.get("reason", ""),
        "repair": assessment.get("repair", ""),
    }


def words(text):
    return set(re.findall(r"\w{3,}", text.lower()))


def clamp(score):
    return min(1.0, max(0.0, score))
