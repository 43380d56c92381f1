"""Measures every harness on the same endpoint, and compares ours with the peer that needs the least CPU."""

import math
import tempfile
from pathlib import Path

import click

from benchmarks.endpoint import Endpoint
from benchmarks.measure import Usage, measure, median_of
from benchmarks.peers.harnesses import PEERS, SELFSUITE, Harness, Job
from tests.support.tau2_script import CALLS_PER_EPISODE

TASKS = {"airline": 50, "retail": 114, "telecom": 114}
TARGET_RATIOS = {"airline": 10, "retail": 10, "telecom": 5}
TARGET_BYTES = 0.5e9


def run_once(harness: Harness, program: Path, domain: str, tasks: int, cpu_cap: float) -> Usage:
    with Endpoint() as endpoint, tempfile.TemporaryDirectory() as folder:
        job = Job(domain, tasks, endpoint.base_url, Path(folder))
        usage = measure([program, *harness.arguments(job)], job.folder, job.environment, cpu_cap)
    if endpoint.failed_tools or not (usage.capped or endpoint.calls == tasks * CALLS_PER_EPISODE):
        raise click.ClickException(
            f"{harness.program} did other work than the script's: {endpoint.calls} calls for {tasks} tasks of "
            f"{domain}, and {endpoint.failed_tools} failed tools."
        )
    return usage


def run_often(harness: Harness, program: Path, domain: str, tasks: int, runs: int, cpu_cap: float = math.inf) -> Usage:
    done: list[Usage] = []
    # Once most runs have met the cap, so has the median.
    while len(done) < runs and 2 * sum(usage.capped for usage in done) <= runs:
        done.append(run_once(harness, program, domain, tasks, cpu_cap))
    usage = median_of(done)
    click.echo(f"  {harness.program:<10} {usage}")
    return usage


@click.command()
@click.option("--domain", "domains", type=click.Choice(list(TASKS)), multiple=True, default=list(TASKS))
@click.option("--tasks", "most", type=click.IntRange(1), help="At most this many tasks of a domain. Default: all.")
@click.option("--runs", type=click.IntRange(1), default=3, show_default=True, help="Each figure is their median.")
@click.option("--environments", type=Path, default="build/peers", show_default=True, help="Where peers are installed.")
def main(domains: tuple[str, ...], most: int | None, runs: int, environments: Path) -> None:
    """Time `plain` on tau2 against `tau2 run` and Inspect. A peer is stopped once it is slower than the other."""
    programs = {harness: harness.install(environments.resolve()) for harness in (SELFSUITE, *PEERS)}
    for harness, program in programs.items():
        click.echo(f"{harness.program}: {harness.release(program)}")
    for domain in domains:
        tasks = min(most or TASKS[domain], TASKS[domain])
        click.echo(f"\n{domain}, {tasks} tasks, median of {runs}")
        ours, least = run_often(SELFSUITE, programs[SELFSUITE], domain, tasks, runs), math.inf
        for peer in PEERS:
            least = min(least, run_often(peer, programs[peer], domain, tasks, runs, least).cpu)
        click.echo(f"  The faster peer needs {least / ours.cpu:.1f} times our CPU.")
        if tasks == TASKS[domain]:
            met = least >= TARGET_RATIOS[domain] * ours.cpu and ours.peak_bytes <= TARGET_BYTES
            target = f"{TARGET_RATIOS[domain]} times, in {TARGET_BYTES / 1e9} GB"
            click.echo(f"  The target of {target}, is {'met' if met else 'missed'}.")


if __name__ == "__main__":
    main()
