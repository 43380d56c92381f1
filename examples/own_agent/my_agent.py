"""A Pydantic AI agent in place of ReAct. It sends no traces, since nothing turns its instrumentation on."""

from pydantic_ai import Agent, AgentRunError, ModelAPIError, Tool
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider


async def agent(task, tools, guidance):
    """Called once for an instruction, and once for each of a customer's messages."""
    helper = Agent(
        # task.client is answered by the experiment's model, through its journal and within its budget.
        OpenAIChatModel("experiment", provider=OpenAIProvider(openai_client=task.client)),
        instructions=f"{task.instructions}\n\n<guidance>\n{guidance}\n</guidance>" if guidance else task.instructions,
        tools=[Tool.from_schema(tool, tool.name, tool.description, tool.parameters, sequential=True) for tool in tools],
    )
    try:
        result = await helper.run(task.text, message_history=task.state.get("history"))
    except ModelAPIError:
        raise  # An outage is not the agent's fault. Raising leaves the task unscored, for the next run.
    except AgentRunError:
        return "Sorry, I could not do that."  # The agent went astray, which should count against it.
    task.state["history"] = result.all_messages()
    return result.output
