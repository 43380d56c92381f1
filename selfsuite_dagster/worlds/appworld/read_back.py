"""Which of the apps' read APIs show the records that an attempt wrote."""

from collections.abc import Iterator, Mapping, Sequence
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
    def resource(self) -> list[str]:
        """As in /simple_note/notes."""
        return self.path.split("/")[1:3]

    @property
    def needs(self) -> list[str]:
        return [parameter.name for parameter in self.parameters if parameter.required]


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


def reads_after(calls: Sequence[Call], docs: Mapping[str, Mapping[str, Api]]) -> list[Read]:
    """The task's status and answer, and then what each write touched, once each."""
    reads = [Read(docs["supervisor"]["show_active_task"], {})]
    for call in calls:
        api = docs.get(call.app, {}).get(call.api)
        if api and api.method != "GET":
            reads += _reads_of(api, call.values, docs[call.app])
    return list({str(read): read for read in reads}.values())


def _reads_of(write: Api, values: Mapping[str, str | int], app: Mapping[str, Api]) -> Iterator[Read]:
    """Reads of the very record where the call identifies one, or else listings of its resource."""
    readers = [api for api in app.values() if api.method == "GET" and api.resource == write.resource]
    possible = [api for api in readers if set(api.needs) <= set(values)]
    specific = [api for api in possible if set(api.needs) - {TOKEN}]
    known = {"page_limit": LONGEST_PAGE, **values}
    for api in specific or possible:
        wanted = [each.name for each in api.parameters if each.required or each.name in (TOKEN, "page_limit")]
        yield Read(api, {name: known[name] for name in wanted if name in known})
