"""Hashes of source and data files, which make a result stale when what produced it is edited."""

from functools import cache
from pathlib import Path

from selfsuite_dagster.records.base import digest, digest_bytes

PACKAGE = Path(__file__).parent.parent
ASKING_CODE = ("llm/model.py", "llm/prompts.py", "llm/replies.py", "llm/shortening.py")
"""What words a request and reads its reply, for every role."""


def files_digest(*paths: Path) -> str:
    """Hash the files' contents. Where they lie does not count."""
    return digest([digest_bytes(path.read_bytes()) for path in paths])


@cache
def code_digest(name: str) -> str:
    """Hash a file, or a folder's code, named from the package's root: `suite/folding.py`, `agents`.

    A folder's `truth.py` is left out, since attempts do not depend on how they are scored.
    """
    path = PACKAGE / name
    if not path.is_dir():
        return files_digest(path)
    return files_digest(*sorted(file for file in path.rglob("*.py") if file.name != "truth.py"))
