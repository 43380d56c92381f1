import json

from click.testing import CliRunner

from selfsuite_dagster.cli import main

SMALL = {
    "name": "test",
    "repeats": 2,
    "model": {"name": "simulated"},
    "worlds": {"desk": {"kind": "helpdesk", "tasks_per_repeat": 3}},
    "arms": ["plain", "selfsuite"],
}


def write_experiment(folder, **keys):
    """A small helpdesk experiment on the simulated model, with these top-level keys replaced."""
    path = folder / "experiment.yaml"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(SMALL | keys, indent=1, default=str))
    return path


def selfsuite(*arguments, **options):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False, **options)


def selfsuite_json(*arguments):
    result = selfsuite(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)
