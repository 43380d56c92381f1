"""Which of the apps' read APIs show the records that an attempt wrote."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

TOKEN = "access_token"
LONGEST_PAGE = 20


class Parameter(BaseModel):
    name: str
    required: bool


class Api(BaseModel):
    """An entry of the documentation that the agent reads."""

    app_name: str
    api_name: str
    path: str
    method: str
    parameters: list[Parameter]

    @property
    def resource(self) -> set[str]:
        """The words of the path's first part after the app's name, in the singular."""
        return {word.removesuffix("s") for word in self.path.split("/")[2].split("_")}

    @property
    def only_reads(self) -> bool:
        """Downloads are GETs too, but they save a file."""
        return self.method == "GET" and not self.api_name.startswith("download")

    @property
    def changes_records(self) -> bool:
        return not self.only_reads and self.resource != {"auth"} and self.app_name != "supervisor"

    @property
    def needs(self) -> list[str]:
        return [parameter.name for parameter in self.parameters if parameter.required]

    @property
    def worth_passing(self) -> list[str]:
        """Other optional parameters are filters, which could hide the record."""
        return [each.name for each in self.parameters if each.required or each.name in (TOKEN, "page_limit")]


Docs = Mapping[str, Mapping[str, Api]]
"""By app, and then by the API's name."""


class Call(BaseModel):
    app: str
    api: str
    values: dict[str, str | int]
    """Its arguments, and what it returned, such as a new record's id."""


@dataclass(frozen=True)
class Read:
    api: Api
    arguments: Mapping[str, str | int]

    def __str__(self) -> str:
        shown = ", ".join(f"{name}={value!r}" for name, value in self.arguments.items() if name != TOKEN)
        return f"apis.{self.api.app_name}.{self.api.api_name}({shown})"

    def request(self) -> dict[str, object]:
        query = {name: value for name, value in self.arguments.items() if f"{{{name}}}" not in self.api.path}
        return {"path": self.api.path.format_map(self.arguments), "query": query}


def reads_after(calls: Sequence[Call], docs: Docs) -> tuple[list[Read], list[str]]:
    """The reads of the task's answer and of what each write touched, and the writes that no read API shows."""
    reads, unshown = [Read(docs["supervisor"]["show_active_task"], {})], []
    for call in calls:
        api = docs.get(call.app, {}).get(call.api)
        if api and api.changes_records:
            found = _reads_of(api, call.values, docs[call.app])
            reads += found
            unshown += [] if found else [f"apis.{call.app}.{call.api}"]
    return list({str(read): read for read in reads}.values()), sorted(set(unshown))


def _reads_of(write: Api, values: Mapping[str, str | int], app: Mapping[str, Api]) -> list[Read]:
    """Reads of the very record where the call identifies one, or else listings of its resource."""
    # To read what a call made, its sent_email_id serves as an email_id, and its destination as the path.
    made = {re.sub("^(sent|destination)_", "", name): value for name, value in values.items()}
    known = {**values, **made, "page_limit": LONGEST_PAGE}
    possible = [api for api in app.values() if api.only_reads and set(api.needs) <= set(known)]
    same = [api for api in possible if api.resource == write.resource]
    related = same or [api for api in possible if api.resource < write.resource or write.resource < api.resource]
    specific = [api for api in related if set(api.needs) - {TOKEN}]
    return [
        Read(api, {name: known[name] for name in api.worth_passing if name in known}) for api in specific or related
    ]
