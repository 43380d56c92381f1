from selfsuite_dagster import Attempt


def solved(attempt: Attempt, truth: dict) -> bool:
    return [call.parsed()["room"] for call in attempt.writes] == truth["booked"]
