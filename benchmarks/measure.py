"""CPU time, wall time and peak memory of a command's whole process tree.

python -m benchmarks.measure --runs 3 -- selfsuite status experiment.yaml
"""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import click
import psutil

_SAMPLE_SECONDS = 0.1
_POLL_SECONDS = 0.005


@dataclass(frozen=True)
class Usage:
    cpu: float
    wall: float
    peak_bytes: float
    capped: bool = False
    """It was stopped at the cap, so each figure is a lower bound."""

    def __str__(self) -> str:
        figures = f"{self.cpu:.2f} s CPU, {self.wall:.2f} s wall, {self.peak_bytes / 1e9:.2f} GB"
        return f"stopped at {figures}" if self.capped else figures


class _Tree:
    """Samples catch what the kernel's account lacks: children that nobody waits for, and memory held side by side."""

    def __init__(self, pid: int) -> None:
        self._root = psutil.Process(pid)
        self._cpu: dict[int, float] = {}
        self._sampled = 0.0
        self.peak_bytes = 0

    @property
    def cpu(self) -> float:
        return sum(self._cpu.values())

    def sample(self) -> None:
        if time.monotonic() - self._sampled < _SAMPLE_SECONDS:
            return
        self._sampled, held = time.monotonic(), 0
        for process in [self._root, *self._root.children(recursive=True)]:
            with suppress(psutil.Error):
                times = process.cpu_times()
                self._cpu[process.pid] = times.user + times.system
                held += process.memory_info().rss
        self.peak_bytes = max(self.peak_bytes, held)


def measure(
    command: Sequence[str | Path],
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    cpu_cap: float = float("inf"),
) -> Usage:
    """Run a command once. If it fails, the end of its output is raised."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        started = time.monotonic()
        process = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
        tree = _Tree(process.pid)
        try:
            while tree.cpu <= cpu_cap and not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                tree.sample()
                time.sleep(_POLL_SECONDS)
        finally:
            # The group's leader is not yet reaped, so its id cannot have passed to another process.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            _, status, account = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        wall, capped = time.monotonic() - started, tree.cpu > cpu_cap
        if process.returncode and not capped:
            output.seek(0)
            raise click.ClickException(f"{command[0]} exited with {process.returncode}:\n{output.read()[-3000:]}")
    cpu = max(tree.cpu, account.ru_utime + account.ru_stime)
    return Usage(cpu, wall, max(tree.peak_bytes, account.ru_maxrss * 1024), capped)


def median_of(runs: Sequence[Usage]) -> Usage:
    return Usage(
        cpu=median(run.cpu for run in runs),
        wall=median(run.wall for run in runs),
        peak_bytes=median(run.peak_bytes for run in runs),
        capped=2 * sum(run.capped for run in runs) >= len(runs),
    )


@click.command()
@click.option("--runs", type=click.IntRange(1), default=3, show_default=True)
@click.argument("command", nargs=-1, required=True)
def main(runs: int, command: tuple[str, ...]) -> None:
    """Print the median use of COMMAND, on Linux."""
    click.echo(median_of([measure(command) for _ in range(runs)]))


if __name__ == "__main__":
    main()
