"""Play one attempt: the agent and the customer take turns in one session of the world."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from pydantic import JsonValue

from selfsuite_dagster.agents.customer import SimulatedCustomer, has_left
from selfsuite_dagster.agents.scene import Briefing, Call, Ended, Scene, Toolbox, guarded
from selfsuite_dagster.agents.write_log import WriteLog
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt, Ending, Message, ReadBack, all_said, answered_calls
from selfsuite_dagster.records.task import Task
from selfsuite_dagster.worlds.protocol import Session, ToolWorld


class Agent(Protocol):
    async def reply(self, scene: Scene) -> Message:
        """Use tools as needed, then give a message without tool calls."""


@dataclass(frozen=True)
class Player:
    world: ToolWorld
    settings: WorldSettings
    new_agent: Callable[[Briefing, Model], Agent]

    @cached_property
    def writers(self) -> frozenset[str]:
        return frozenset(tool.name for tool in self.world.materials().tools if tool.writes)

    async def play(self, task: Task, guidance: str, model: Model, log: WriteLog | None = None) -> Attempt:
        materials, person = self.world.materials(), self.world.customer(task)
        agent = self.new_agent(Briefing(materials, person is not None, guidance), model)
        customer = SimulatedCustomer(person, model) if person else None
        messages = await customer.open() if customer else [Message(role="user", content=task.instruction)]
        seconds, max_steps = self.settings.tool_timeout_seconds, self.settings.max_steps or self.world.max_steps
        async with self.world.open(task) as session:
            call = guarded(session.call, seconds)
            toolbox = Toolbox(materials.tools, log.around(call, messages) if log else call)
            scene = Scene(toolbox, max_steps, self.world.max_errors, messages)
            try:
                if customer:
                    ending = await _converse(scene, agent, customer, guarded(session.call_as_customer, seconds))
                else:
                    scene.say(await agent.reply(scene))
                    ending = "agent_stop"
            except Ended as ended:
                ending = ended.ending
            end_state = await session.end_state()  # First, so that no read-back can change what is scored.
            return self._record(task, messages, ending, await self._read_back(session, messages), end_state)

    def _record(
        self, task: Task, messages: Sequence[Message], ending: Ending, read_back: ReadBack, end_state: JsonValue
    ) -> Attempt:
        writes = (call for call, result in answered_calls(messages) if call.name in self.writers and not result.error)
        return Attempt(
            task=task.id,
            request=self.stated(task) or all_said(messages),
            messages=tuple(messages),
            ending=ending,
            writes=tuple(writes),
            read_back=read_back,
            end_state=end_state,
        )

    def stated(self, task: Task) -> str:
        """The task as judges are told it. Empty where they have only the customer's words."""
        customer = self.world.customer(task)
        if customer is None:
            return task.instruction
        return customer.scenario if self.settings.task_view == "scenario" else ""

    async def _read_back(self, session: Session, messages: Sequence[Message]) -> ReadBack:
        try:
            async with asyncio.timeout(self.settings.tool_timeout_seconds):
                text = await session.read_back(messages)
        except (Exception, SystemExit):
            return ReadBack(status="no_state")
        return ReadBack() if text is None else ReadBack(status="observed", text=text)


async def _converse(scene: Scene, agent: Agent, customer: SimulatedCustomer, own_call: Call) -> Ending:
    """As in tau2, the opening is a step but the greeting is not, and a limit outranks a stop in the same step."""
    scene.steps = 1
    while True:
        scene.check_limits()
        if has_left(scene.messages[-1]):
            return "customer_stop"
        reply = await agent.reply(scene)
        scene.say(reply)
        scene.check_limits()
        await customer.answer(reply.content, scene, own_call)
