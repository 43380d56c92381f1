"""The model `simulated`: rules that stand in for a model on the helpdesk, so that the demo needs no key.

It sees nothing but the request. It is built to slip less when told of a trap, so it rehearses the pipeline and is no
evidence for any method.
"""

from collections.abc import Callable

import orjson

from selfsuite_dagster.records.base import seeded
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.worlds.helpdesk.simulated import evolving, judging, learning
from selfsuite_dagster.worlds.helpdesk.simulated.conversation import agent_reply, customer_reply, says
from selfsuite_dagster.worlds.helpdesk.simulated.reading import Asked
from selfsuite_dagster.worlds.helpdesk.simulated.solver import Json

_BY_SCHEMA: dict[str | None, Callable[[Asked], Json]] = {
    "SuiteSpec": judging.suite,
    "MonolithicSuiteSpec": judging.monolithic_suite,
    "BriefDraft": judging.brief,
    "Grounding": judging.grounding,
    "GateCheck": judging.gate,
    "JudgeReply": judging.verdict,
    "Feedback": judging.feedback,
    "Preference": judging.preference,
    "Route": learning.route,
    "Ranking": learning.ranking,
    "NewLessons": learning.lessons,
    "Distillation": learning.distillation,
    "Reflection": learning.reflection,
    "PlaybookDeltas": learning.deltas,
    "PlaybookRewrite": learning.rewritten_playbook,
    "Rewrite": evolving.rewritten_judge,
    "PromptRewrite": evolving.rewritten_prompt,
    None: evolving.assessment,
}


def simulated_reply(request_body: Json) -> Json:
    """The assistant message that answers a chat completions request."""
    messages, seed = request_body["messages"], request_body.get("seed")
    if request_body.get("tools"):
        return agent_reply(messages, seed)
    schema = request_body.get("response_format", {}).get("json_schema", {}).get("name")
    system, user = messages[0]["content"], messages[:2][-1]["content"]
    if schema is None and "<scenario>" in system:
        return customer_reply(messages)
    if schema not in _BY_SCHEMA:
        raise BadInput(f"The model 'simulated' cannot answer a request for {schema}. Use a real model.")
    return says(orjson.dumps(_BY_SCHEMA[schema](Asked(system, user, seeded(seed, system, user)))).decode())
