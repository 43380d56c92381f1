"""The host's end of one worker. Nothing that a worker says is trusted."""

import asyncio
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeVar

import psutil
from pydantic import BaseModel, TypeAdapter, ValidationError

from selfsuite_dagster.evolution.abridging import cut
from selfsuite_dagster.evolution.constants import same_but_for_numbers
from selfsuite_dagster.evolution.sandbox import selftest
from selfsuite_dagster.evolution.sandbox.launch import COMMAND, ENVIRONMENT, Limits, job, line
from selfsuite_dagster.records.errors import SelfsuiteError

T = TypeVar("T")
Reply = tuple[Literal["action", "ask"], Any]
_NAPS = 20
"""How often a silent worker must be found asleep before it counts as blocked."""


class ProgramFailed(Exception):
    """The program is at fault. The message is written for its proposer."""

    def __init__(self, message: str, episode: int | None = None) -> None:
        super().__init__(message)
        self.episode = episode


@dataclass(frozen=True)
class Program:
    code: str
    seed: str
    """The code of ours that it grew from. If only its numbers differ, it may run where nothing can be confined."""
    limits: Limits = Limits()  # noqa: RUF009


class _Failure(BaseModel):
    episode: int
    error: str


@cache
def _answers() -> TypeAdapter[list[Reply] | _Failure]:
    return TypeAdapter(list[Reply] | _Failure)


class Worker:
    def __init__(self, process: Process, limits: Limits, episodes: int) -> None:
        self._process, self._limits = process, limits
        self._output_left = episodes * limits.episode_output_bytes

    async def exchange(self, requests: Sequence[tuple[int, object]]) -> list[Reply]:
        """Give each of these episodes an observation or the model's reply, and get what each does next."""
        try:
            answer = await self._unless_blocked(self.send(line(requests)))
        except ValueError:
            raise ProgramFailed("It produced too much output at once.") from None
        if not answer:
            raise await self._why_it_ended()
        self._output_left -= len(answer)
        if self._output_left < 0:
            raise ProgramFailed(f"It produced over {self._limits.episode_output_bytes:,} bytes of output an episode.")
        return _parse(answer, len(requests))

    async def send(self, message: bytes) -> bytes:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(message)
        return await self._process.stdout.readline()

    async def _unless_blocked(self, awaited: Awaitable[T]) -> T:
        waiting, naps = asyncio.ensure_future(awaited), 0
        try:
            while naps < _NAPS:
                await asyncio.wait([waiting], timeout=self._limits.sleep_seconds / _NAPS)
                if waiting.done():
                    return waiting.result()
                with suppress(psutil.NoSuchProcess):
                    naps += psutil.Process(self._process.pid).status() == psutil.STATUS_SLEEPING
        finally:
            if waiting.cancel():
                await asyncio.wait([waiting])  # Until then it is the pipe's one reader.
        raise ProgramFailed(f"It blocked for {self._limits.sleep_seconds:g} seconds.")

    async def _why_it_ended(self) -> Exception:
        match -await self._unless_blocked(self._process.wait()):  # It may have closed its output and lived on.
            case signal.SIGPROF:
                return ProgramFailed(f"One call took over {self._limits.call_seconds:g} seconds of CPU time.")
            case signal.SIGXCPU:
                return ProgramFailed(f"It took over {self._limits.episode_seconds} s of CPU time an episode.")
            case signal.SIGKILL | signal.SIGTERM:  # A confined program can send no signal.
                return SelfsuiteError("A program's process was killed from outside, perhaps for lack of memory.")
        return ProgramFailed("Its process crashed or exited.")


def _parse(answer: bytes, expected: int) -> list[Reply]:
    with suppress(ValidationError):
        parsed = _answers().validate_json(answer)
        if isinstance(parsed, _Failure):
            raise ProgramFailed(cut(parsed.error.rstrip(), 3000), parsed.episode)
        if len(parsed) == expected:
            return parsed
    raise ProgramFailed("Its output was not readable.")


@asynccontextmanager
async def start_worker(program: Program, episodes: int) -> AsyncIterator[Worker]:
    confine = selftest.confinement_problem() is None
    if not confine and not same_but_for_numbers(program.code, program.seed):
        selftest.check_confinement()
    process = await asyncio.create_subprocess_exec(
        *COMMAND,
        env=ENVIRONMENT,
        cwd="/",
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        limit=program.limits.message_bytes,
        start_new_session=True,  # Ctrl-C must not look like the program's own crash.
    )
    worker = Worker(process, program.limits, episodes)
    try:
        if not await worker.send(job(program.code, episodes, program.limits, confine=confine)):
            _, errors = await process.communicate()
            raise SelfsuiteError(f"The sandbox did not start: {errors.decode(errors='replace')[-1000:]}")
        yield worker
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()
