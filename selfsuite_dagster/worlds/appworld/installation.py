"""The user's AppWorld: a Python environment, and a root folder with its data."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from selfsuite_dagster.records.base import digest
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import files_digest
from selfsuite_dagster.records.task import Task

T = TypeVar("T")

RELEASES = "0.1.3"


class Supervisor(BaseModel):
    first_name: str
    last_name: str
    email: str
    phone_number: str


class Specs(BaseModel):
    instruction: str
    supervisor: Supervisor
    datetime: str


@dataclass(frozen=True)
class Installation:
    python: Path
    version: str
    data: Path

    def tasks(self, dataset: str) -> list[Task]:
        listing = self.data / "datasets" / f"{dataset}.txt"
        if not listing.is_file():
            known = ", ".join(sorted(file.stem for file in listing.parent.glob("*.txt")))
            raise BadInput(f"AppWorld has no dataset '{dataset}' in {listing.parent}. It has: {known or 'none'}.")
        lines = listing.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        return [self._task(line.partition(":")[0].strip(), listing) for line in lines if line.strip()]

    def folder_of(self, task: str) -> Path:
        return self.data / "tasks" / task

    def _task(self, id: str, listing: Path) -> Task:
        if Path(id).name != id or not (self.folder_of(id) / "dbs").is_dir():
            raise BadInput(f"{listing} lists {id!r:.80}, which is no task in {self.data / 'tasks'}.")
        specs = read_json(self.folder_of(id) / "specs.json", Specs)
        who = specs.supervisor
        return Task(
            id=id,
            instruction=f"I am {who.first_name} {who.last_name} ({who.email}, {who.phone_number}). {specs.instruction}",
            setup=digest(specs.datetime, folder_digest(self.folder_of(id) / "dbs")),
            cluster=id.partition("_")[0],  # the tasks of a scenario share a solution
        )


def find_installation(environment: Path, root: Path) -> Installation:
    environment, data = environment.absolute(), root.absolute() / "data"
    package = next(environment.glob("lib/python*/site-packages/appworld-*.dist-info"), None)
    if package is None:
        raise BadInput(f"{environment} is no Python environment with the appworld package in it.")
    version = package.stem.removeprefix("appworld-")
    if not version.startswith(RELEASES):
        raise BadInput(f"{environment} has appworld {version}, but only {RELEASES} is supported.")
    if not (package.parent / "appworld/apps/admin").is_dir():
        raise BadInput(f"AppWorld's apps are not unpacked yet. Run `{environment}/bin/appworld install`.")
    if missing := [name for name in ("api_docs", "base_dbs", "datasets", "tasks") if not (data / name).is_dir()]:
        raise BadInput(f"{data / missing[0]} is missing. Run `appworld download data` in {root}.")
    return Installation(environment / "bin/python", version, data)


def folder_digest(folder: Path) -> str:
    files = sorted(file for file in folder.iterdir() if file.is_file())
    return digest([file.name for file in files], files_digest(*files))


def read_json(path: Path, kind: type[T]) -> T:
    try:
        return TypeAdapter(kind).validate_json(path.read_bytes())
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(": ".join([str(path), *map(str, first["loc"]), first["msg"]])) from None
