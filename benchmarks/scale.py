"""Each command on a small experiment, and on ones with ten times the tasks or the repeats, and so the journal."""

import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.runs import SELFSUITE, removing, timed, write
from tests.support.browser import browser_page
from tests.support.ui import served

SIZES = {"39 tasks × 5 repeats": (39, 5), "390 tasks × 5 repeats": (390, 5), "39 tasks × 50 repeats": (39, 50)}


def commands(folder, tasks, repeats):
    world = {"kind": "helpdesk", "scored_tasks": tasks}
    arms = ["plain", "selfsuite"]
    file = write(folder, repeats=repeats, model={"name": "simulated"}, worlds={"desk": world}, arms=arms)
    yield "first run", timed("run", file, before=removing(folder / "runs"))
    yield "run, nothing changed", timed("run", file)
    yield "run, report only", timed("run", file, before=removing(folder / "runs/bench/partitions/report"))
    for command in ("status", "plan", "audit"):
        yield command, timed(command, file)
    yield "sql on outcomes", timed("sql", file, "select arm, avg(reward) from outcomes group by arm")
    yield "sql on calls", timed("sql", file, "select role, sum(input_tokens) from calls group by role")
    yield "export", timed("export", file, folder / "out", before=removing(folder / "out"))
    copy = f"copy (select arm, repeat, task, reward from outcomes) to '{folder}/results.csv'"
    subprocess.run([SELFSUITE, "sql", file, copy], check=True, capture_output=True)
    yield "compare", timed("compare", folder / "results.csv")
    with browser_page() as page:
        started = time.monotonic()
        with served(file) as url:
            page.goto(f"{url}/asset-groups")
            page.get_by_text("Materialize all").wait_for(timeout=120_000)
            yield "ui, to the lineage", f"{time.monotonic() - started:.2f} s wall, once"


def main():
    for name, size in SIZES.items():
        print(f"\n{name}")
        with tempfile.TemporaryDirectory() as folder:
            for command, usage in commands(Path(folder), *size):
                print(f"  {command:22} {usage}", flush=True)


if __name__ == "__main__":
    main()
