"""tau2 worlds for tests, ways to act in them, and upstream's own verdict to compare ours with."""

import json
from functools import cache
from pathlib import Path

from selfsuite_dagster.agents.attempter import attempter_for
from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.records.attempt import Attempt, Message, ToolCall
from selfsuite_dagster.worlds.tau2.environment import Environment
from selfsuite_dagster.worlds.tau2.install import find_install, upstream
from selfsuite_dagster.worlds.tau2.world import Tau2World

DOMAINS = ["airline", "retail", "telecom"]

world_of = cache(Tau2World)


def written_tasks(domain):
    """The installed task file's entries, as JSON."""
    entries = json.loads((find_install().domain_data(domain) / "tasks.json").read_bytes())
    return [entry for entry in entries if entry["id"] in world_of(domain).entries]


def write_tasks(folder, tasks, name="tasks.json"):
    (folder / name).write_text(json.dumps(tasks))
    return folder / name


def gold(world, task):
    """The task's gold actions, and a sentence with all that the agent must say."""
    criteria = world.entries[task].evaluation_criteria
    actions = [(action.requestor, action.name, action.arguments) for action in criteria.actions or ()]
    return actions, f"Done. {' '.join(criteria.communicate_info or ())}"


async def through_the_loop(world, task, model):
    attempter = attempter_for(world, WorldSettings(kind="tau2"), model, Path())
    return await attempter.attempt(task, 0, "")


def acted(world, task, actions, said="Goodbye."):
    """An attempt that takes these actions, made without a model."""
    environment = Environment(world.domain, world.entries[task].initial_state)
    messages = []
    for number, (party, name, arguments) in enumerate(actions):
        call = ToolCall(id=str(number), name=name, arguments=json.dumps(arguments))
        messages.append(Message(role=party, tool_calls=(call,), private=party == "user"))
        messages.append(environment.call(party, name, call.parsed()).answering(call, private=party == "user"))
    messages.append(Message(role="assistant", content=said))
    return Attempt(task=task, request="", messages=tuple(messages), ending="customer_stop")


def upstream_verdict(domain, written, actions, said):
    """The tools' results and the reward, from upstream's environments and evaluators alone."""
    types, task = upstream("data_model.message"), upstream("data_model.tasks").Task.model_validate(written)

    def build(**options):
        environment = upstream(f"domains.{domain}.environment").get_environment(**options)
        if device := environment.user_tools:  # As in a new process.
            device.default_vpn_details = device.default_vpn_details.model_copy()
        return environment

    live, start, messages = build(), task.initial_state, []
    if start:
        live.set_state(start.initialization_data, start.initialization_actions, [])
    for number, (party, name, arguments) in enumerate(actions):
        call = types.ToolCall(id=str(number), name=name, arguments=arguments, requestor=party)
        speaker = types.UserMessage if party == "user" else types.AssistantMessage
        messages += [speaker(role=party, tool_calls=[call]), live.get_response(call.model_copy(deep=True))]
    results = [(message.content, message.error) for message in messages[1::2]]
    messages.append(types.AssistantMessage(role="assistant", content=said))

    basis = task.evaluation_criteria.reward_basis
    reward = upstream("evaluator.evaluator_env").EnvironmentEvaluator.calculate_reward(build, task, messages).reward
    if "ACTION" in basis:
        reward *= upstream("evaluator.evaluator_action").ActionEvaluator.calculate_reward(task, messages).reward
    if "COMMUNICATE" in basis:
        evaluator = upstream("evaluator.evaluator_communicate").CommunicateEvaluator
        reward *= evaluator.calculate_reward(task, messages).reward
    return results, reward
