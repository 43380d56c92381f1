import pytest

from selfsuite_dagster.llm import retries


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0.0005)
