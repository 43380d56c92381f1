"""A tiny world whose tools a test can watch, and scripts for its agent and customer."""

import asyncio
from contextlib import nullcontext
from pathlib import Path

from selfsuite_dagster.agents.attempter import attempter_for
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.errors import Stop
from selfsuite_dagster.records.task import Materials, Task, Tool
from selfsuite_dagster.worlds.protocol import Customer, Session, ToolResult, ToolWorld
from selfsuite_dagster.worlds.read_back import read_back

TASK = Task(id="secret-id", instruction="Refund order 7.")
SCENARIO = "You are Ida and you want your money back."


def tool(name, *required, writes=False):
    return Tool(name=name, description=name, parameters={"type": "object", "required": list(required)}, writes=writes)


READS = [tool("look", "order"), *map(tool, ("hang", "explode", "outage", "finish"))]
TOOLS = (*READS, tool("refund", writes=True), tool("slow_refund", writes=True))


class Bank(ToolWorld, Session):
    """`refunds` are real: every session shares them."""

    fingerprint = "bank"

    def __init__(self, conversation=False, fresh_copies=True, refunds=None):
        self.conversation, self.fresh_copies = conversation, fresh_copies
        self.refunds = [] if refunds is None else refunds
        self.sessions = 0

    def tasks(self):
        return [TASK]

    def materials(self):
        return Materials(summary="A bank.", policy="Refund once. {{ 7 * 7 }}", tools=TOOLS)

    def customer(self, task):
        return Customer(SCENARIO, tools=(tool("reboot"),)) if self.conversation else None

    def open(self, task):
        self.sessions += 1
        return nullcontext(self)

    async def call(self, name, arguments):
        await asyncio.sleep(0)
        if name.endswith("refund"):
            self.refunds.append(arguments)
        if name in ("hang", "slow_refund"):
            await asyncio.Event().wait()
        if name in ("explode", "outage"):
            raise Stop("the bank is down") if name == "outage" else KeyError("boom")
        return ToolResult(f"{len(self.refunds)} refunds", ends_attempt=name == "finish")

    async def call_as_customer(self, name, arguments):
        return ToolResult("the phone restarted")

    async def read_back(self, messages):
        return await read_back(messages, TOOLS, self.call)


def attempter(world, model, folder=None, **settings):
    """By default, the experiment lies in the folder of the model's journal."""
    folder = folder or Path(model.client.journal._location)
    return attempter_for(world, WorldSettings(kind="python", **settings), model, folder)


def is_customer(request):
    return SCENARIO in request["messages"][0]["content"]


def turns(agent=(), customer=()):
    """Each party gives its replies in order, then repeats the last."""

    def script(request):
        made = sum(message["role"] == "assistant" for message in request["messages"])
        greeted = request["messages"][1:2] and request["messages"][1]["role"] == "assistant"
        replies = customer if is_customer(request) else agent
        return replies[min(made - bool(greeted), len(replies) - 1)]

    return script


def at_once(*calls):
    return calls[0] | {"tool_calls": [each for call in calls for each in call["tool_calls"]]}


def recording(script):
    def recorded(request):
        recorded.requests.append(request)
        return script(request)

    recorded.requests = []
    return recorded
