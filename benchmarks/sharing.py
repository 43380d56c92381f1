"""On all 16 arms of Table 3: the calls that sharing saves, and how much of the prompts a provider could cache."""

import json
import tempfile
from pathlib import Path

from benchmarks.endpoint import Endpoint
from benchmarks.runs import campaign_a, timed
from selfsuite_dagster.assets.project import Project

BLOCK = 512
"""Characters in a unit of caching, about 128 tokens."""


class Caching(Endpoint):
    """Counts the characters of each prompt that lie in whole blocks with which an earlier prompt began too."""

    def __init__(self):
        super().__init__()
        self.prefixes, self.sent, self.repeated = set(), 0, 0

    def _counted(self, request):
        prompt, prefix = json.dumps([request.get(part) for part in ("tools", "response_format", "messages")]), 0
        self.sent += len(prompt)
        for end in range(BLOCK, len(prompt) + 1, BLOCK):
            prefix = hash((prefix, prompt[end - BLOCK : end]))
            self.repeated += BLOCK * (prefix in self.prefixes)
            self.prefixes.add(prefix)
        return super()._counted(request)


def main():
    with tempfile.TemporaryDirectory() as folder, Caching() as endpoint:
        file = campaign_a(Path(folder), endpoint.base_url)
        print(f"run: {timed('run', file, runs=1)}")
        project = Project.open(file)
        alone = sum(arm.spend.calls for arm in project.current("costs").arms)
        print(f"{endpoint.calls} calls, against {alone} for each arm alone: {1 - endpoint.calls / alone:.1%} saved")
        print(f"{endpoint.repeated / endpoint.sent:.1%} of the prompts' characters lie in a repeated prefix")
        print(f"\n{len(project.graph.addresses)} partitions, nothing changed")
        calls = endpoint.calls
        for command, target in (("status", 2), ("run", 4)):
            print(f"{command}: {timed(command, file)} (target: {target} s)")
        print(f"{endpoint.calls - calls} calls\n--help: {timed('--help')} (target: 0.3 s)")


if __name__ == "__main__":
    main()
