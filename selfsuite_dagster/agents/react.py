"""The ReAct agent: it calls tools until it has something to say."""

from collections.abc import Sequence

from selfsuite_dagster.agents.scene import Briefing, Ended, Scene
from selfsuite_dagster.llm.errors import ContextOverflow, CutOff, UnusableReply
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.task import Tool


class ReAct:
    def __init__(self, briefing: Briefing, model: Model) -> None:
        self._system = Message(role="system", content=briefing.text())
        self._model = model

    async def reply(self, scene: Scene) -> Message:
        while True:
            message = await agent_turn(self._model, [self._system, *scene.visible], scene.toolbox.tools)
            if not message.tool_calls:
                return message
            await scene.use_tools(message, scene.toolbox)


async def agent_turn(model: Model, messages: Sequence[Message], tools: Sequence[Tool]) -> Message:
    """One call of the agent's model. Running out of room, or of words, is the agent's own failure."""
    try:
        return await model.chat("agent", messages, tools)
    except ContextOverflow:
        raise Ended("context_overflow") from None
    except CutOff:
        raise Ended("length_limit") from None
    except UnusableReply:
        raise Ended("empty_reply") from None
