"""A recorded world of many generated transcripts: indexing it, and asking for its status afterwards.

python -m benchmarks.logs --transcripts 100000
"""

import json
import random
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.measure import measure
from tests.support.experiments import write_experiment


def write_logs(path: Path, count: int) -> None:
    """Four trials of each task, with ten messages of 400 characters."""
    noise = random.Random(0)
    with path.open("w") as file:
        for number in range(count):
            messages = [{"role": role, "content": noise.randbytes(200).hex()} for role in ("user", "assistant") * 5]
            print(json.dumps({"task": number // 4, "reward": number % 2, "messages": messages}), file=file)


@click.command()
@click.option("--transcripts", type=click.IntRange(1000), default=100_000, show_default=True)
def main(transcripts: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        logs = Path(name) / "logs.jsonl"
        write_logs(logs, transcripts)
        world = {"kind": "recorded", "logs": logs.name, "tasks_per_repeat": 50}
        model = {"name": "never-called", "base_url": "http://127.0.0.1:9/v1"}
        file = write_experiment(logs.parent, model=model, worlds={"logs": world})
        click.echo(f"Logs: {logs.stat().st_size / 1e9:.2f} GB")
        for what in ("First status, which indexes them", "Second status"):
            click.echo(f"{what}: {measure([sys.executable, '-m', 'selfsuite_dagster', 'status', file])}")


if __name__ == "__main__":
    main()
