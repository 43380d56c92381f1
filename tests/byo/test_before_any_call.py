import pytest

from tests.support.endpoint import ScriptedEndpoint
from tests.support.experiments import selfsuite
from tests.support.shop import any_project, copy_examples


@pytest.mark.parametrize(
    ("example", "name", "old", "new", "message"),
    [
        ("python_tools", "experiment.yaml", "library:solved", "library:solve", "defines no 'solve'"),
        ("python_tools", "library.py", "loan_id: int", "loan_id", "'loan_id' needs a type"),
        ("python_tools", "tasks.csv", "reserved,", "unknown,", "the id 'unknown' is already used"),
        ("logs", "transcripts.jsonl", '"reward": 1, ', "", "there is no reward"),
    ],
)
def test_a_mistake_in_a_users_world_costs_nothing(tmp_path, example, name, old, new, message):
    folder = copy_examples(tmp_path) / example
    (folder / name).write_text((folder / name).read_text().replace(old, new))
    with ScriptedEndpoint(any_project) as endpoint:
        file = folder / "experiment.yaml"
        file.write_text(file.read_text().replace("{name: gpt-5-mini}", f"{{name: m, base_url: '{endpoint.base_url}'}}"))
        result = selfsuite("run", file)
    assert (result.exit_code, len(endpoint.requests)) == (2, 0)
    assert message in result.output
