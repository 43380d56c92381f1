import sqlite3

from selfsuite_dagster import Attempt, Refusal, Tools

LOANS = [(1, 0, False), (2, 2, False), (3, 0, True), (4, 1, False), (5, 1, True), (6, 0, False)]


def new_library() -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    database.execute("CREATE TABLE loans (loan_id, renewals, reserved)")
    database.executemany("INSERT INTO loans VALUES (?, ?, ?)", LOANS)
    return database


def get_loan(state: sqlite3.Connection, loan_id: int) -> dict[str, int]:
    """Show how often a loan was renewed, and whether another reader has reserved the book."""
    loan = state.execute("SELECT * FROM loans WHERE loan_id = ?", [loan_id]).fetchone()
    if loan is None:
        raise Refusal(f"there is no loan {loan_id}")
    return dict(loan)


def renew(state: sqlite3.Connection, loan_id: int) -> dict[str, int]:
    """Extend a loan by three weeks."""
    state.execute("UPDATE loans SET renewals = renewals + 1 WHERE loan_id = ?", [loan_id])
    return get_loan(state, loan_id)


tools = Tools(read=[get_loan], write=[renew], state=new_library)


def solved(attempt: Attempt, truth: dict[str, str]) -> bool:
    renewed = [str(call.parsed()["loan_id"]) for call in attempt.writes]
    return renewed == truth["renewed"].split()
