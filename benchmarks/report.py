"""The wall time for the report of many generated attempts to open in headless Chromium, and then to show one task.

python -m benchmarks.report --attempts 10000
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from benchmarks.logs import write_logs
from tests.support.browser import browser_page
from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import write_experiment

TRIALS = 4


def write_report(folder: Path, attempts: int) -> Path:
    """One arm that goes through every recorded trial, and so asks no model."""
    write_logs(folder / "logs.jsonl", attempts)
    world = {"kind": "recorded", "logs": "logs.jsonl", "onboarding_tasks": 0}
    arms = {"retry_always": {"attempts": TRIALS}}
    with ScriptedEndpoint(lambda request: "") as endpoint:
        model = {"name": "never-called", "base_url": endpoint.base_url}
        file = write_experiment(folder, repeats=1, model=model, worlds={"logs": world}, arms=arms)
        subprocess.run([sys.executable, "-m", "selfsuite_dagster", "run", file], check=True, capture_output=True)
    return folder / "runs" / "test" / "report.html"


def time_opening(report: Path) -> str:
    with browser_page() as page:
        began = time.perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector(".verdict")
        opened = time.perf_counter()
        page.evaluate("location.hash = '#/task/retry_always/logs/0/0'")
        page.wait_for_selector(".attempt")
        return f"opens in {opened - began:.2f} s, and shows a task {time.perf_counter() - opened:.2f} s later"


@click.command()
@click.option("--attempts", type=click.IntRange(TRIALS), default=10_000, show_default=True)
@click.option("--runs", type=click.IntRange(1), default=3, show_default=True)
def main(attempts: int, runs: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        report = write_report(Path(name), attempts)
        click.echo(f"Report of {attempts:,} attempts: {report.stat().st_size / 1e6:.1f} MB")
        for _ in range(runs):
            click.echo(f"In a new browser it {time_opening(report)}")


if __name__ == "__main__":
    main()
