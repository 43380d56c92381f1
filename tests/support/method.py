"""Small scripted parts for testing the method: a world's materials, attempts, suites and a model that keeps a log."""

import json

from selfsuite_dagster.deploy.setup import Setup
from selfsuite_dagster.experiment.retry_arm import RETRY_PRESETS, RetryArm
from selfsuite_dagster.records.attempt import Attempt, Message, ReadBack, ToolCall
from selfsuite_dagster.records.memory import Lesson, Lessons, Playbook
from selfsuite_dagster.records.suite import Judge, Suite
from selfsuite_dagster.records.task import Materials, Task, Tool
from selfsuite_dagster.records.verdict import JudgeVerdict, Verdict
from tests.support import method_script
from tests.support.endpoint import schema_name
from tests.support.models import scripted_model

MATERIALS = Materials(
    summary="A shop.",
    policy="Refund only unopened goods.",
    tools=(Tool(name="refund", description="Refund an order.", parameters={"properties": {"id": {}}}, writes=True),),
)
SUITE = Suite.model_validate(method_script.SUITE)
PASS = {"reason": "It is right.", "passed": True, "score": 1}
FAIL = {"reason": "The wrong order was refunded.", "passed": False, "score": 0.2}


def judge(name, folding="soft", weight=1, template="{trajectory}"):
    return Judge(name=name, system_prompt=f"Be {name}.", user_template=template, weight=weight, folding=folding)


def suite_of(*judges, aggregation="mean", threshold=0.8):
    return SUITE.model_copy(update={"judges": judges, "aggregation": aggregation, "threshold": threshold})


def said(name, score, passed=None, abstained=None):
    passed = score >= 0.5 if passed is None else passed
    return JudgeVerdict(judge=name, passed=passed, score=score, reason=f"{name} says so", abstained=abstained)


def lesson(number, polarity="do", family="changes", **ledger):
    return Lesson(id=number, text=f"Lesson {number}.", polarity=polarity, section="strategies", family=family, **ledger)


def attempt(order=1, task="t", request="Please refund my order.", **changes):
    """An attempt that refunds that order."""
    call = ToolCall(id="c", name="refund", arguments=json.dumps({"id": order}))
    messages = (Message(role="user", content=request), Message(role="assistant", tool_calls=(call,)))
    read_back = ReadBack(status="observed", text=f"order {order}: refunded")
    fields = {"messages": messages, "ending": "agent_stop", "writes": (call,), "read_back": read_back}
    return Attempt(task=task, request=request, **fields | changes)


def tasks(count):
    return [Task(id=f"secret-id-{n}", instruction=f"Please refund my order, number {n}.") for n in range(count)]


class Attempts:
    """An attempter. `make(task, number)` gives the attempt; by default each refunds another order."""

    def __init__(self, make=None):
        self.make = make or (lambda task, number: attempt(number, task.id, task.instruction))
        self.guidance = {}

    async def opening(self, task):
        return task.instruction

    async def attempt(self, task, number, guidance):
        self.guidance[task.id, number] = guidance
        return self.make(task, number)

    def can_retry(self, task, made):
        return True


class Script:
    """The default script, with some replies replaced by schema name: by a value, or a function of the prompt's text."""

    def __init__(self, **replies):
        self.replies, self.requests = replies, []
        self.model = scripted_model(self)

    def __call__(self, request):
        self.requests.append(request)
        reply = self.replies.get(schema_name(request)) or method_script.answer(request)
        reply = reply(method_script.text_of(request)) if callable(reply) else reply
        return json.dumps(reply) if isinstance(reply, dict) else reply

    def prompts(self, name=None):
        return [method_script.text_of(request) for request in self.requests if name in (None, schema_name(request))]


def arm_of(preset, **changes):
    return RetryArm.model_validate(RETRY_PRESETS[preset].model_dump(exclude_unset=True) | changes)


def setup_of(arm, model, attempter=None, **given):
    """A setup with a stand-in for all that the arm needs, and nothing else."""

    async def oracle(attempt):
        return True

    async def evolved(attempt):
        verdict = JudgeVerdict(judge="evolved", passed=False, score=0.1, reason="Refund the other order.")
        return Verdict(outcome="fail", score=0.1, judges=(verdict,))

    needs = {
        "suite": arm.uses_suite and SUITE,
        "lessons": arm.warm and Lessons(lessons=(lesson(1),), next_id=2),
        "playbook": arm.warm and Playbook(),
        "oracle": arm.signal == "oracle" and oracle,
        "evolved": arm.gate == "evolved" and evolved,
        "retry_share": arm.gate == "random" and 0.5,
    }
    needs = {name: value for name, value in needs.items() if value}
    return Setup(arm, MATERIALS, attempter or Attempts(), model, **needs | given)
