"""How a worker is started, and the limits that it runs under."""

import sys
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import to_json

# A new interpreter with none of our variables: a fork of this process would hold keys and labels.
COMMAND = (sys.executable, "-S", "-P", "-B", str(Path(__file__).with_name("worker.py")))
ENVIRONMENT = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Limits:
    """No limit is on wall time, so that a busy machine rejects no program."""

    call_seconds: float = 2
    episode_seconds: int = 1
    """On average over a worker's episodes, beyond five seconds in all."""
    sleep_seconds: float = 120
    """For a program that blocks. Time spent waiting for a core does not count."""
    memory_bytes: int = 2**30
    episode_output_bytes: int = 2**21
    message_bytes: int = 2**25


def job(code: str, episodes: int, limits: Limits, *, confine: bool) -> bytes:
    return line(
        {
            "code": code,
            "confine": confine,
            "path": sys.path,
            "call_seconds": limits.call_seconds,
            "cpu_seconds": 5 + episodes * limits.episode_seconds,
            "memory_bytes": limits.memory_bytes,
        }
    )


def line(value: object) -> bytes:
    return to_json(value) + b"\n"
