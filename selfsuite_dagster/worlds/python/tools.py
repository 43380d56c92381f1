"""Typed functions as tools."""

import inspect
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.task import Tool

Function = Callable[..., Any]


class Refusal(Exception):
    """Raise it in a tool that has changed nothing. The agent reads the message, and may call the tool again."""


@dataclass(frozen=True, kw_only=True)
class Tools:
    """A world's tools. One whose first parameter is named `state` is given the attempt's state there."""

    read: Sequence[Function] = ()
    write: Sequence[Function] = ()
    state: Function | None = None
    """Makes the state of one attempt. If it takes an argument, that is the task's `setup`."""
    end_state: Function | None = None
    """Turns the state, after an attempt, into the JSON that the ground-truth check needs."""

    def __post_init__(self) -> None:
        for name in ("read", "write"):
            if not isinstance(getattr(self, name), list | tuple):
                raise BadInput(f"Tools: `{name}=` must be a list of functions")
        for name in ("state", "end_state"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise BadInput(f"Tools: `{name}=` must be a function, which is called for each attempt")

    def described(self, fresh_copies: bool) -> dict[str, "TypedTool"]:
        if fresh_copies and self.write and self.state is None:
            raise BadInput("fresh_copies: tools that write have fresh copies only if Tools has `state=` to make them")
        described: dict[str, TypedTool] = {}
        for writes, functions in ((False, self.read), (True, self.write)):
            for tool in (TypedTool(function, writes) for function in functions):
                if described.setdefault(tool.tool.name, tool) is not tool:
                    raise BadInput(f"two tools are named '{tool.tool.name}'")
                if tool.takes_state and self.state is None:
                    raise BadInput(f"the tool '{tool.tool.name}' takes `state`, so Tools needs `state=` to make it")
        if not described:
            raise BadInput("there are no tools: give Tools some functions under `read=` or `write=`")
        return described


class TypedTool:
    def __init__(self, function: Function, writes: bool) -> None:
        name = getattr(function, "__name__", "")
        if not (callable(function) and name.isidentifier() and name.isascii()):
            raise BadInput(f"a tool must be a function with a plain name, not {function!r:.60}")
        parameters = list(inspect.signature(function).parameters.values())
        self.takes_state = bool(parameters) and parameters[0].name == "state"
        self._function = function
        try:
            self._arguments = _arguments_model(function, parameters[self.takes_state :])
            schema = self._arguments.model_json_schema(schema_generator=_Untitled)
        except (TypeError, NameError, RuntimeError) as error:
            raise BadInput(f"the tool '{name}': {str(error).splitlines()[0]}") from None
        del schema["title"]
        self.tool = Tool(name=name, description=inspect.getdoc(function) or "", parameters=schema, writes=writes)

    def bound(self, state: object, arguments: dict[str, Any]) -> Callable[[], Any]:
        """The call, ready to run. Arguments that do not fit the types raise `Refusal`."""
        try:
            checked = self._arguments.model_validate(arguments)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise Refusal(f"Nothing was run, because of the arguments. {'; '.join(problems)}") from None
        values = {field.alias or name: getattr(checked, name) for name, field in self._arguments.model_fields.items()}
        return partial(self._function, *[state][: self.takes_state], **values)


def as_text(result: object) -> str:
    return result if isinstance(result, str) else to_json(result, fallback=str).decode()


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _arguments_model(function: Function, parameters: Sequence[inspect.Parameter]) -> type[BaseModel]:
    hints = typing.get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for parameter in parameters:
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"'{parameter.name}' must be a parameter that is given by name")
        if parameter.name not in hints:
            raise TypeError(f"'{parameter.name}' needs a type")
        default = ... if parameter.default is parameter.empty else parameter.default
        # Under its own name, a parameter such as `json` or `_id` would clash with pydantic's.
        annotation: Any = typing.Annotated[hints[parameter.name], Field(alias=parameter.name)]
        fields[f"arg_{parameter.name}"] = (annotation, default)
    return create_model("Arguments", __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)
