"""A valid scripted reply to each of the method's prompts. It stands for no model's skill.

Every reply depends on the request's text alone, so it is the same in every run.
"""

import json
import re
import zlib

from tests.support.endpoint import schema_name

FAIL_SHARE = 0.4

_TEMPLATE = "{policy}\n\n{task}\n\n{brief}\n\n{trajectory}"
_JUDGES = [
    {"name": name, "system_prompt": prompt, "user_template": template, "weight": weight, "folding": folding}
    for name, prompt, template, weight, folding in [
        ("outcome_verifier", "Check the final state.", _TEMPLATE + "\n\n{state}", 2, "veto"),
        ("policy_guard", "Check the policy's preconditions.", _TEMPLATE, 1, "soft"),
    ]
]
SUITE = {
    "judges": _JUDGES,
    "brief_policy": "List what the customer asked for.",
    "aggregation": "weighted",
    "threshold": 0.85,
    "families": [
        {"name": "changes", "description": "Changes a record."},
        {"name": "questions", "description": "Asks."},
    ],
    "retry": {"attempts": 2, "feedback": "Say what to check first."},
}


def answer(request, fail_share=FAIL_SHARE):
    """The reply's text, or None if the request is not the method's. Judges fail about `fail_share` of attempts."""
    name = schema_name(request)
    if name == "JudgeReply":
        return json.dumps(_judge(text_of(request), fail_share))
    return json.dumps(_REPLIES[name](request)) if name in _REPLIES else None


def text_of(request):
    return "\n".join(message.get("content") or "" for message in request["messages"])


def tagged(text, tag):
    """The contents of the last block with that tag."""
    return ["", *re.findall(rf"^<{tag}>\n(.*?)\n</{tag}>$", text, re.DOTALL | re.MULTILINE)][-1]


def _draw(text):
    return zlib.crc32(text.encode()) % 1000 / 1000


def _judge(text, fail_share):
    """All judges fail the same attempts, but for a few on which the one that checks the policy is lenient."""
    draw = _draw(tagged(text, "transcript"))
    if draw < fail_share * (0.75 if "Check the policy's" in text else 1):
        return {"reason": "The record does not show the change.", "passed": False, "score": round(draw, 2)}
    return {"reason": "The record shows what was asked.", "passed": True, "score": 1.0}


def _brief(request):
    quote = " ".join(tagged(text_of(request), "task").split()[:6])
    return {"items": [{"kind": "success_criterion", "text": "The request is dealt with.", "quote": quote}]}


def _family(request):
    allowed = request["response_format"]["json_schema"]["schema"]["properties"]["family"]
    names = allowed.get("enum") or [allowed["const"]]
    return names[int(_draw(text_of(request)) * len(names))]


def _ids(request, tag):
    return [int(number) for number in re.findall(r"^(?:- )?\[(\d+)\]", tagged(text_of(request), tag), re.MULTILINE)]


def _advice(request):
    return f"Look the record up before changing it (note {zlib.crc32(text_of(request).encode())})."


def _lessons(request):
    kinds = [("do", "strategies"), ("avoid", "common_mistakes")]
    lessons = [{"text": _advice(request), "polarity": polarity, "section": section} for polarity, section in kinds]
    return {"family": _family(request), "lessons": lessons}


def _reflection(request):
    words = dict.fromkeys(["assessment", "error", "cause", "better_approach"], "none")
    tags = [{"id": number, "tag": "helpful"} for number in _ids(request, "playbook")[:1]]
    return {**words, "insight": _advice(request), "tags": tags}


def _bullet(request, number=None):
    return {"id": number, "section": "strategies", "text": _advice(request) + (f" [{number}]" if number else "")}


def _preference(request):
    """The attempt with fewer writes of its own, whichever comes first."""
    writes = tagged(text_of(request), "writes")
    a, b = writes.count("A only |"), writes.count("B only |")
    return {"reason": "It changes less.", "better": "neither" if a == b else "A" if a < b else "B"}


_REPLIES = {
    "SuiteSpec": lambda request: SUITE,
    "MonolithicSuiteSpec": lambda request: {**SUITE, "judges": _JUDGES[:1]},
    "BriefDraft": _brief,
    "Grounding": lambda request: {"items": [{"item": 1, "reason": "It was asked for.", "supported": True}]},
    "GateCheck": lambda request: {"items": [{"item": 1, "reason": "The agent acted.", "status": "occurred"}]},
    "Feedback": lambda request: {"instruction": "Look the record up first, and make only the change asked for."},
    "Preference": _preference,
    "Route": lambda request: {"family": _family(request)},
    "Ranking": lambda request: {"ids": _ids(request, "lessons")[:10]},
    "NewLessons": _lessons,
    "Distillation": lambda request: {"merges": [{"ids": _ids(request, "lessons")[:5], "text": _advice(request)}]},
    "Reflection": _reflection,
    "PlaybookDeltas": lambda request: {"deltas": [{**_bullet(request), "operation": "add"}]},
    "PlaybookRewrite": lambda request: {
        "bullets": [_bullet(request, n) for n in [*_ids(request, "playbook")[-2:], None]]
    },
}
