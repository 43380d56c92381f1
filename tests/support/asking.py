"""A small question, and ways to script its answers, for the tests of model calls."""

import itertools
import json
from contextlib import asynccontextmanager

from pydantic import Field

from selfsuite_dagster.llm.prompts import Prompt
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.base import Record
from selfsuite_dagster.records.task import Tool
from tests.support.endpoint import ScriptedEndpoint
from tests.support.models import served_model


class Grade(Record):
    reasons: tuple[str, ...] = Field(min_length=1)
    score: float = Field(ge=0, le=1)


def grade(score):
    return json.dumps({"reasons": ["because"], "score": score})


GRADE_IT = Prompt("judge", "Grade the work.", "The work.")
HELLO = (Message(role="user", content="Hello."),)
LOOK_UP = Tool(name="look_up", description="Finds an order.", parameters={"type": "object"}, writes=False)


def in_turn(*answers):
    """A script that gives these answers, and then the last one for ever."""
    remaining = itertools.chain(answers, itertools.repeat(answers[-1]))
    return lambda request: next(remaining)


def never_the_same():
    numbers = itertools.count()
    return lambda request: f"answer {next(numbers)}"


@asynccontextmanager
async def talking_to(script, *, delay=0.0, **options):
    with ScriptedEndpoint(script, delay) as endpoint:
        async with served_model(endpoint.base_url, **options) as model:
            yield model, endpoint


async def say(model, count=0):
    return (await model.at(count=count).chat("agent", HELLO)).content
