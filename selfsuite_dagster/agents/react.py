"""The ReAct agent: it calls tools until it has something to say."""

from collections.abc import Sequence
from dataclasses import dataclass

from selfsuite_dagster.agents.scene import Ended, Scene
from selfsuite_dagster.llm.errors import ContextOverflow, CutOff
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.task import Materials, Tool

_PROMPT = Template(__file__, "agent")


def system_text(materials: Materials, conversation: bool, guidance: str = "") -> str:
    values = {"summary": materials.summary, "policy": materials.policy}
    return _PROMPT.render(**values, conversation=conversation, guidance=guidance).system


async def agent_turn(model: Model, messages: Sequence[Message], tools: Sequence[Tool]) -> Message:
    """One call of the agent's model. Running out of room is the agent's own failure."""
    try:
        return await model.chat("agent", messages, tools)
    except ContextOverflow:
        raise Ended("context_overflow") from None
    except CutOff:
        raise Ended("length_limit") from None


@dataclass(frozen=True)
class ReAct:
    model: Model
    system: Message

    async def reply(self, scene: Scene) -> Message:
        while True:
            message = await agent_turn(self.model, [self.system, *scene.visible], scene.toolbox.tools)
            if not message.tool_calls:
                return message
            await scene.use_tools(message, scene.toolbox)
