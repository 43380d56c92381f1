"""How a world and an attempt appear in prompts. Nothing here shows a task's id, setup or end state."""

import re
from collections.abc import Iterable

from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.task import Materials, Tool
from selfsuite_dagster.records.verdict import BriefItem


def block(tag: str, text: str) -> str:
    """Text between tags, which nothing inside it can close."""
    inert = re.sub(rf"<(?=\s*/\s*{tag})", "&lt;", text.strip(), flags=re.IGNORECASE)
    return f"<{tag}>\n{inert or '(none)'}\n</{tag}>"


def one_line(text: str) -> str:
    return " ".join(text.split())


def listed(tag: str, entries: Iterable[str]) -> str:
    return block(tag, "\n".join(f"- {one_line(entry)}" for entry in entries))


def world(materials: Materials) -> str:
    return "\n\n".join([block("summary", materials.summary), policy(materials), tools(materials)])


def policy(materials: Materials) -> str:
    return block("policy", materials.policy)


def tools(materials: Materials) -> str:
    return listed("tools", map(_signature, materials.tools))


def _signature(tool: Tool) -> str:
    """Enough to tell whether a call was right, at a fraction of the schema's length."""
    arguments = {
        name: spec if isinstance(spec, dict) else {} for name, spec in tool.parameters.get("properties", {}).items()
    }
    notes = [f"`{name}`: {spec['description']}" for name, spec in arguments.items() if "description" in spec]
    return " ".join(
        [f"{tool.name}({', '.join(arguments)}) [{'writes' if tool.writes else 'reads'}]", tool.description, *notes]
    )


def transcript(attempt: Attempt) -> str:
    return block("transcript", attempt.transcript())


def state_text(attempt: Attempt) -> str:
    if attempt.read_back.status == "observed":
        return attempt.read_back.text or "The attempt touched no record."
    return "The state could not be read back. Go by the tool calls and their results."


def brief(items: Iterable[BriefItem]) -> str:
    lines = (
        one_line(f'{number}. [{item.kind}] {item.text} (from: "{item.quote}")') for number, item in enumerate(items, 1)
    )
    return block("brief", "\n".join(lines))
