"""The project as a user has it: built into a wheel, and installed outside the checkout.

Import the fixture `installed` into a test module. A process builds it once, however many modules do so.
"""

import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from tests.support.shared import REPOSITORY

UV = Path(sys.executable).with_name("uv")
_NOT_INHERITED = ("PYTHONPATH", "VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE")


@dataclass(frozen=True)
class Installed:
    bin: Path

    def run(self, program, *arguments, cwd, exit_code=0, input=None, **variables):
        """Run a program of the environment with these variables added, and check its exit code."""
        env = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
        return _run([self.bin / program, *arguments], exit_code, cwd=cwd, input=input, env=env | variables)


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    if not UV.exists():
        pytest.skip("needs uv beside the tests' Python")
    return _install(tmp_path_factory.getbasetemp() / "wheel")


@cache
def _install(folder):
    _run([UV, "build", "--wheel", "--out-dir", folder / "dist", REPOSITORY])
    _run([UV, "venv", "--python", sys.executable, folder / "venv"])
    [wheel] = (folder / "dist").glob("*.whl")
    python, constraints = folder / "venv/bin/python", REPOSITORY / "constraints.txt"
    # pydantic-ai is what examples/own_agent is built on.
    _run([UV, "pip", "install", "--python", python, "-c", constraints, f"{wheel}[mcp]", "pydantic-ai-slim[openai]"])
    return Installed(python.parent)


def _run(command, exit_code=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == exit_code, done.stdout + done.stderr
    return done
