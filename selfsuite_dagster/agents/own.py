"""A user's own agent, `agent(task, tools, guidance) -> str`, in place of ReAct."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from selfsuite_dagster.agents.errands import Errands
from selfsuite_dagster.agents.model_client import ModelBridge, as_chat
from selfsuite_dagster.agents.scene import Briefing, Scene
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Message, ToolCall
from selfsuite_dagster.records.errors import BadInput, SelfsuiteError
from selfsuite_dagster.records.task import Tool
from selfsuite_dagster.worlds.loading import explain, load_object


@dataclass(frozen=True)
class AgentTask:
    """What an agent is given for one turn."""

    text: str
    """The instruction, or the customer's latest message."""
    instructions: str
    """The system prompt that ReAct gets, with the world's summary and policy, less the guidance."""
    messages: list[dict[str, Any]]
    """The attempt so far as OpenAI chat messages, ending with `text`."""
    state: dict[str, Any]
    """The agent's own, kept from turn to turn of one attempt."""
    _new_client: Callable[[], Any] = field(repr=False)

    def __str__(self) -> str:
        return self.text

    @cached_property
    def client(self) -> Any:
        """An `OpenAI` client, or for an async agent an `AsyncOpenAI`, that the experiment's agent model answers."""
        return self._new_client()


class AgentTool:
    """Call it with keyword arguments to get its result as text. An async agent awaits that."""

    def __init__(self, tool: Tool, scene: Scene, errands: Errands) -> None:
        self.name = self.__name__ = tool.name
        self.description, self.parameters, self.writes = tool.description, tool.parameters, tool.writes
        self._scene, self._errands = scene, errands

    def __call__(self, /, **arguments: Any) -> Any:
        return self._errands.send(partial(self._run, to_json(arguments).decode()))

    async def _run(self, arguments: str) -> str:
        call = ToolCall(id=f"call{len(self._scene.messages):05}", name=self.name, arguments=arguments)
        [result] = await self._scene.use_tools(Message(role="assistant", tool_calls=(call,)), self._scene.toolbox)
        return f"Error: {result.content}" if result.error else result.content


class _AsyncTool(AgentTool):
    async def __call__(self, /, **arguments: Any) -> Any:
        """Libraries look for `async` to tell whether to await a tool."""
        return await super().__call__(**arguments)


class OwnAgent:
    def __init__(self, function: Callable[..., Any], briefing: Briefing, model: Model) -> None:
        self._function, self._guidance = function, briefing.guidance
        self._is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        self._instructions = replace(briefing, guidance="").text()
        self._bridge = ModelBridge(model)
        self._state: dict[str, Any] = {}

    async def reply(self, scene: Scene) -> Message:
        errands = Errands(self._is_async)
        messages = as_chat(scene.visible)
        new_client = partial(self._bridge.client, errands, scene.max_steps)
        task = AgentTask(scene.visible[-1].content, self._instructions, messages, self._state, new_client)
        tools = [(_AsyncTool if self._is_async else AgentTool)(tool, scene, errands) for tool in scene.toolbox.tools]
        outcome = await errands.serve(partial(self._function, task, tools, self._guidance))
        if error := outcome.exception():
            # It may be an outage of the agent's own provider, which must not be scored.
            raise SelfsuiteError(f"Your agent raised {explain(error)}") from error
        if not isinstance(reply := outcome.result(), str):
            raise BadInput(f"Your agent must return its reply as a str, but returned a {type(reply).__name__}.")
        return Message(role="assistant", content=reply)


def load_agent(spec: str, folder: Path) -> Callable[[Briefing, Model], OwnAgent]:
    function = load_object(spec, folder)
    try:
        inspect.signature(function).bind("task", "tools", "guidance")
    except (TypeError, ValueError) as error:
        raise BadInput(f"agent: {spec} cannot be called with (task, tools, guidance): {error}") from None
    return partial(OwnAgent, function)
