from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


def shared(relative):
    """A path in the public test data beside the checkout. Skips the test where that is absent."""
    path = REPOSITORY.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}")
    return path
