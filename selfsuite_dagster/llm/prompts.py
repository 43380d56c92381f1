"""Prompt templates: files in a `prompts/` folder beside the code that uses them.

A file is named `<role>.md` or `<role>.<purpose>.md`. It holds the system message, then optionally a line
`=== user ===` and the user message. Values are substituted once and never evaluated.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

import jinja2

from selfsuite_dagster.experiment.model import Role
from selfsuite_dagster.records.sources import PACKAGE, files_digest

_USER_PART = "\n=== user ===\n"
_JINJA = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)


@dataclass(frozen=True)
class Prompt:
    role: Role
    system: str
    user: str
    shortenable: tuple[str, ...] = ()
    """Parts of the text, such as a transcript, that may lose their middle if the context overflows."""


@dataclass(frozen=True)
class Template:
    beside: str
    """The `__file__` of the module that uses it."""
    name: str

    def render(self, *, shortenable: tuple[str, ...] = (), **values: object) -> Prompt:
        system, user = _compiled(self.beside, self.name)
        role = cast(Role, self.name.partition(".")[0])
        return Prompt(role, system.render(values).strip(), user.render(values).strip(), shortenable)


@cache
def _compiled(beside: str, name: str) -> tuple[jinja2.Template, jinja2.Template]:
    text = (Path(beside).parent / "prompts" / f"{name}.md").read_text(encoding="utf-8")
    system, _, user = text.partition(_USER_PART)
    return _JINJA.from_string(system), _JINJA.from_string(user)


@cache
def prompts_digest(role: Role, folder: str) -> str | None:
    """Hash the role's templates below a folder of this package. None if it has none there."""
    paths = sorted((PACKAGE / folder).rglob(f"prompts/{role}.*"))
    return files_digest(*paths) if paths else None
