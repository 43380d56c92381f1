"""Every benchmark in turn, each in a process of its own. docs/performance.md has the last figures."""

import subprocess
import sys

for name in ("peers", "chain", "sharing", "scale", "journal", "report", "logs", "confined", "webshop"):
    print(f"\n== python -m benchmarks.{name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
