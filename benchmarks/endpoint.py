"""A scripted endpoint on loopback that plays a 17-call tau2 episode for any harness, and answers the method's prompts.

python -m benchmarks.endpoint --delay 0.5
"""

import signal
from collections import deque
from contextlib import suppress
from typing import Any

import click

from tests.support.endpoint import ScriptedEndpoint
from tests.support.tau2_script import campaign


class Endpoint(ScriptedEndpoint):
    """Counts its requests and keeps none. Its work is not part of a measured process tree."""

    def __init__(self, delay: float = 0.0) -> None:
        super().__init__(self._counted, delay)
        self.requests = self.headers = self.paths = deque(maxlen=0)
        self.calls = 0
        self.failed_tools = 0

    def _counted(self, request: dict[str, Any]) -> Any:
        last = request["messages"][-1]
        self.calls += 1
        self.failed_tools += last["role"] == "tool" and str(last["content"]).startswith("Error")
        return campaign(request)


@click.command()
@click.option("--delay", type=click.FloatRange(0), default=0.0, help="Seconds before each answer.")
def main(delay: float) -> None:
    """Print the endpoint's URL, and serve until interrupted."""
    with Endpoint(delay) as endpoint, suppress(KeyboardInterrupt):
        click.echo(endpoint.base_url)
        signal.pause()


if __name__ == "__main__":
    main()
