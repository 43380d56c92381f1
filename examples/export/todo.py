import tempfile
from pathlib import Path

from selfsuite_dagster import Tools

REAL_LIST = Path(__file__).with_name("todo.txt")


def read_list(state: Path) -> list[str]:
    """Show the to-do list."""
    return state.read_text().splitlines() if state.exists() else []


def add_item(state: Path, item: str) -> str:
    """Add one item to the list."""
    with state.open("a") as file:
        print(item, file=file)
    return "Added."


def scratch_list() -> Path:
    path = Path(tempfile.mkdtemp()) / "todo.txt"
    add_item(path, "Order coffee")
    return path


rehearsal = Tools(read=[read_list], write=[add_item], state=scratch_list)
real = Tools(read=[read_list], write=[add_item], state=lambda: REAL_LIST)
