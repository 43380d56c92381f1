"""The model `simulated`: rules that stand in for a model on the helpdesk, so that the demo needs no key.

It sees nothing but the request. It is built to slip less when told of a trap, so it rehearses the pipeline and is no
evidence for any method.
"""

from selfsuite_dagster.worlds.helpdesk.simulated.conversation import agent_reply, customer_reply
from selfsuite_dagster.worlds.helpdesk.simulated.solver import Json


def simulated_reply(request_body: Json) -> Json:
    """The assistant message that answers a chat-completions request."""
    messages = request_body["messages"]
    if request_body.get("tools"):
        return agent_reply(messages, request_body.get("seed"))
    return customer_reply(messages)
