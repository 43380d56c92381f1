"""One task's own copy of an upstream environment."""

import ast
from contextlib import nullcontext, suppress
from copy import deepcopy
from functools import cache
from typing import Any

from selfsuite_dagster.records.task import Tool
from selfsuite_dagster.worlds.protocol import ToolResult
from selfsuite_dagster.worlds.tau2.database import private_copy, reading, same_content
from selfsuite_dagster.worlds.tau2.install import upstream
from selfsuite_dagster.worlds.tau2.tasks import Assertion, InitialState, Party

MAX_POWER_EXPRESSION = 1_000


class Domain:
    """What all attempts in a domain share."""

    def __init__(self, name: str) -> None:
        self._build = upstream(f"domains.{name}.environment").get_environment
        self._shared = self._build()
        self.policy: str = self._shared.get_policy()
        self.tools = {party: _described(kit) for party, kit in _toolkits(self._shared).items()}

    def has(self, party: Party, function: str) -> bool:
        return hasattr(_toolkits(self._shared)[party], function)

    def new_environment(self) -> Any:
        kits = (kit for kit in _toolkits(self._shared).values() if kit)
        environment = self._build(*(private_copy(kit.db) for kit in kits))
        if device := environment.user_tools:
            # Upstream keeps this on the class and then changes it, so one task's broken VPN would reach the next.
            device.default_vpn_details = deepcopy(device.default_vpn_details)
        return environment


domain_named = cache(Domain)


class Environment:
    def __init__(self, domain: Domain, state: InitialState | None) -> None:
        self._domain = domain
        self._upstream = domain.new_environment()
        if state:
            start = upstream("data_model.tasks").InitialState.model_validate(state.model_dump())
            self._upstream.set_state(start.initialization_data, start.initialization_actions, [])

    def call(self, party: Party, name: str, arguments: dict[str, Any]) -> ToolResult:
        """Answers as upstream's `get_response` does, without building its log lines."""
        tool = self._domain.tools[party].get(name)
        try:
            if name == "calculate":
                _refuse_huge_powers(arguments.get("expression"))
            with reading(self._upstream.tools.db) if tool and not tool.writes else nullcontext():
                result = self._upstream.make_tool_call(name, requestor=party, **arguments)
            self._upstream.sync_tools()
            return ToolResult(self._upstream.to_json_str(result))
        except Exception as error:
            return ToolResult(f"Error: {error}", error=True)

    def apply(self, party: Party, name: str, arguments: dict[str, Any]) -> None:
        """Run a gold action as upstream does: without the sync that follows a call, and whether or not it fails."""
        tool = self._domain.tools[party].get(name)
        if tool and tool.writes:
            with suppress(Exception):
                self._upstream.make_tool_call(name, requestor=party, **deepcopy(arguments))

    def holds(self, assertion: Assertion) -> bool:
        checked = upstream("data_model.tasks").EnvAssertion.model_validate(assertion.model_dump())
        try:
            return bool(self._upstream.run_env_assertion(checked, raise_assertion_error=False))
        except ValueError:  # Some of telecom's assertions raise where they mean no.
            return False

    def same_state(self, other: "Environment") -> bool:
        kits = zip(_toolkits(self._upstream).values(), _toolkits(other._upstream).values(), strict=True)
        return all(same_content(ours.db, theirs.db) for ours, theirs in kits if ours)


def _toolkits(environment: Any) -> dict[Party, Any]:
    return {"assistant": environment.tools, "user": environment.user_tools}


def _described(kit: Any) -> dict[str, Tool]:
    tools = kit.get_tools() if kit else {}
    return {
        name: Tool(**tool.openai_schema["function"], writes=kit.tool_type(name) == "write")
        for name, tool in tools.items()
    }


def _refuse_huge_powers(expression: object) -> None:
    """Upstream's `calculate` is a bare `eval`, which would spend hours on 9**9**9."""
    if not isinstance(expression, str) or "**" not in expression or expression.strip("0123456789+-*/(). "):
        return
    if len(expression) > MAX_POWER_EXPRESSION:
        raise ValueError("The expression is too long")
    # Innermost first, so that the operands of each power are already known to be small.
    for node in reversed(list(ast.walk(ast.parse(expression.strip(), "<string>", "eval")))):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
            base, exponent = (eval(ast.unparse(side), {"__builtins__": None}) for side in (node.left, node.right))
            try:
                (base + 0.0) ** exponent
            except OverflowError:
                raise ValueError("The result is too large") from None
