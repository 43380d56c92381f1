"""The simulated customer, who alone knows the scenario and may have tools of their own."""

from collections.abc import Sequence

from selfsuite_dagster.agents.scene import Call, Scene, Toolbox
from selfsuite_dagster.llm.errors import ContextOverflow
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.records.attempt import STOP_TOKEN, Message
from selfsuite_dagster.records.errors import SelfsuiteError
from selfsuite_dagster.records.task import Tool
from selfsuite_dagster.worlds.protocol import Customer

_PROMPT = Template(__file__, "customer")


class SimulatedCustomer:
    """Its model sees the conversation with the roles swapped, and none of the agent's tool calls."""

    def __init__(self, customer: Customer, model: Model) -> None:
        system = _PROMPT.render(guidelines=customer.guidelines, scenario=customer.scenario).system
        self._model = model
        self._greeting, self._tools = customer.greeting, customer.tools
        self._history = [Message(role="system", content=system), Message(role="user", content=customer.greeting)]

    async def open(self) -> list[Message]:
        """The greeting and the first message, which every attempt at the task shares and so uses no tools."""
        opening = await self._next(self._model.at(attempt=None), ())
        self._history[-1] = Message(role="assistant", content=opening.content)
        return [Message(role="assistant", content=self._greeting), Message(role="user", content=opening.content)]

    async def answer(self, reply: str, scene: Scene, call: Call) -> None:
        toolbox = Toolbox(self._tools, call)
        self._history.append(Message(role="user", content=reply or "(The agent says nothing.)"))
        while (message := await self._next(self._model, toolbox.tools)).tool_calls:
            own_calls = Message(role="user", content=message.content, tool_calls=message.tool_calls, private=True)
            self._history += await scene.use_tools(own_calls, toolbox)
        scene.say(Message(role="user", content=message.content))

    async def _next(self, model: Model, tools: Sequence[Tool]) -> Message:
        try:
            message = await model.chat("customer", self._history, tools)
        except ContextOverflow as error:
            raise SelfsuiteError(f"The customer's model ran out of context: {error}") from None
        self._history.append(message)
        return message


def has_left(message: Message) -> bool:
    return bool(STOP_TOKEN.search(message.content))
