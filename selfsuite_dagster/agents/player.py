"""Play one attempt: the agent and the customer take turns in one session of the world."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from selfsuite_dagster.agents.customer import SimulatedCustomer, all_said, end_if_customer_left
from selfsuite_dagster.agents.react import ReAct, system_text
from selfsuite_dagster.agents.scene import Ended, Scene, Toolbox, guarded
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt, Ending, Message, ReadBack, answered_calls
from selfsuite_dagster.records.task import Task
from selfsuite_dagster.worlds.protocol import Session, ToolWorld


class Agent(Protocol):
    async def reply(self, scene: Scene) -> Message:
        """Use tools as needed, then give a message without tool calls."""


@dataclass(frozen=True)
class Player:
    world: ToolWorld
    settings: WorldSettings

    async def play(self, task: Task, guidance: str, model: Model) -> Attempt:
        materials, person = self.world.materials(), self.world.customer(task)
        agent = ReAct(model, Message(role="system", content=system_text(materials, person is not None, guidance)))
        customer = person and SimulatedCustomer(person, model)
        start = await customer.open() if customer else [Message(role="user", content=task.instruction)]
        seconds = self.settings.tool_timeout_seconds
        async with self.world.open(task) as session:
            toolbox = Toolbox(materials.tools, guarded(session.call, seconds))
            max_steps = self.settings.max_steps or self.world.max_steps
            scene = Scene(toolbox, max_steps, self.world.max_errors, start, steps=1 if customer else 0)
            try:
                if person and customer:
                    await _converse(
                        scene, agent, customer, Toolbox(person.tools, guarded(session.call_as_customer, seconds))
                    )
                scene.say(await agent.reply(scene))
                ending: Ending = "agent_stop"
            except Ended as ended:
                ending = ended.ending
            return await self._record(task, scene.messages, ending, session)

    async def _record(self, task: Task, messages: Sequence[Message], ending: Ending, session: Session) -> Attempt:
        writers = {tool.name for tool in self.world.materials().tools if tool.writes}
        return Attempt(
            task=task.id,
            request=self._request(task, messages),
            messages=tuple(messages),
            ending=ending,
            writes=tuple(
                call for call, result in answered_calls(messages) if call.name in writers and not result.error
            ),
            # The scorer's state is taken first, so that no read-back can change it.
            end_state=await session.end_state(),
            read_back=await self._read_back(session, messages),
        )

    def _request(self, task: Task, messages: Sequence[Message]) -> str:
        customer = self.world.customer(task)
        if customer is None:
            return task.instruction
        return customer.scenario if self.settings.task_view == "scenario" else all_said(messages)

    async def _read_back(self, session: Session, messages: Sequence[Message]) -> ReadBack:
        try:
            async with asyncio.timeout(self.settings.tool_timeout_seconds):
                text = await session.read_back(messages)
        except (Exception, SystemExit):
            return ReadBack(status="no_state")
        return ReadBack() if text is None else ReadBack(status="observed", text=text)


async def _converse(scene: Scene, agent: Agent, customer: SimulatedCustomer, own_tools: Toolbox) -> None:
    """Take turns until something ends the attempt. As in tau2, a limit outranks a stop in the same step."""
    while True:
        scene.check_limits()
        end_if_customer_left(scene)
        reply = await agent.reply(scene)
        scene.say(reply)
        scene.check_limits()
        await customer.answer(reply.content, scene, own_tools)
