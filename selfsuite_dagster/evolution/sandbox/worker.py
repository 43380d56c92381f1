"""The process in which a program runs. It is started as a script and imports nothing of this package.

It reads and writes lines of JSON. The first line in is the job, to which it says null once it is ready. Each later
one lists [episode, value]: an observation, or the reply that the episode is waiting for. It answers with a list of
["action" or "ask", value] in the same order, or with {"episode", "error"}.
"""

import errno
import importlib
import json
import linecache
import os
import random
import resource
import signal
import sys
import traceback
from functools import cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

FILENAME = "<program>"
# Enough to compute, allocate and import. Every other system call fails, whatever a later kernel adds.
SYSTEM_CALLS = (
    *("read", "write", "close", "lseek", "getdents64", "fstat", "newfstatat", "stat"),
    *("brk", "mmap", "mremap", "munmap", "mprotect", "madvise", "futex"),
    *("clock_gettime", "getrandom", "getpid", "setitimer", "rt_sigreturn", "exit_group"),
)


class Episodes:
    """Each episode has its own copy of the program's globals, and its own stack, on which `ask` can wait."""

    def __init__(self, code: str, call_seconds: float) -> None:
        from greenlet import getcurrent, greenlet

        self._code, self._call_seconds = code, call_seconds
        self._new_stack, self._main = greenlet, getcurrent()
        self._stacks: dict[int, greenlet] = {}
        linecache.cache[FILENAME] = (len(code), None, code.splitlines(keepends=True), FILENAME)

    def answer(self, requests: list[tuple[int, Any]]) -> str:
        replies = []
        for episode, value in requests:
            if episode not in self._stacks:
                self._stacks[episode] = self._new_stack(self._play)
            signal.setitimer(signal.ITIMER_PROF, self._call_seconds)  # Its signal ends the process.
            try:
                replies.append(_ENCODER.encode(self._stacks[episode].switch(value)))
            except BaseException as error:
                return json.dumps({"episode": episode, "error": describe(error)})
        return f"[{','.join(replies)}]"

    @cached_property
    def _compiled(self) -> CodeType:
        return compile(self._code, FILENAME, "exec")

    def _play(self, observation: Any) -> None:
        program = sys.modules["program"] = ModuleType("program")
        vars(program)["ask"] = lambda prompt: self._main.switch(("ask", str(prompt)))
        exec(self._compiled, vars(program))
        memory: dict[str, Any] = {}
        while True:
            observation = self._main.switch(("action", program.act(observation, memory)))


def plain(value: Any) -> Any:
    """A numpy array or scalar as plain Python."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"A {type(value).__name__} cannot be returned: use numbers, text, lists and dicts")
    return value.tolist()


_ENCODER = json.JSONEncoder(default=plain)


def describe(error: BaseException) -> str:
    """The traceback, within the program alone."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == FILENAME]
    return "".join(["It raised:\n", *traceback.format_list(frames[-5:]), *traceback.format_exception_only(error)])


def preload(code: str) -> list[Path]:
    """Import what links to the system's libraries while those can be read. Returns the packages to keep readable."""
    random.seed(0)
    for name in ("hashlib", "zlib"):
        importlib.import_module(name)
    if "numpy" not in code:
        return []
    import numpy

    numpy.random.seed(0)
    return [Path(numpy.__file__).parent]


def confine(job: dict[str, Any], libraries: list[Path]) -> None:
    import pyseccomp
    from landlock import FSAccess, Ruleset

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_AS, (job["memory_bytes"], job["memory_bytes"]))
    resource.setrlimit(resource.RLIMIT_CPU, (job["cpu_seconds"], job["cpu_seconds"] + 5))

    files = Ruleset()
    files.allow(*libraries, rules=FSAccess.READ_DIR)
    # Installed packages may lie within the standard library's folder, and some hold a benchmark's answers.
    entries = (entry for library in libraries for entry in library.iterdir() if not entry.name.endswith("-packages"))
    files.allow(*filter(Path.exists, entries), rules=FSAccess.READ_FILE)
    files.apply()

    calls = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
    for name in SYSTEM_CALLS:
        calls.add_rule(pyseccomp.ALLOW, name)
    writing = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
    calls.add_rule(pyseccomp.ALLOW, "openat", pyseccomp.Arg(2, pyseccomp.MASKED_EQ, writing, 0))
    calls.load()


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    job = json.loads(requests.readline())
    standard_library = list(sys.path)
    sys.path += job["path"]
    episodes = Episodes(job["code"], job["call_seconds"])
    packages = preload(job["code"])
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    if job["confine"]:
        confine(job, [*filter(Path.is_dir, map(Path, standard_library)), *packages])
    os.close(2)  # Until here it told the host why a start failed.
    sys.stderr, sys.path = sys.stdout, standard_library
    print("null", file=replies, flush=True)
    for line in requests:
        print(episodes.answer(json.loads(line)), file=replies, flush=True)


if __name__ == "__main__":
    main()
