"""Reads the experiment file, and refuses a wrong one with the place and the cause."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.experiment.retry_arm import RETRY_PRESETS, RetryArm
from selfsuite_dagster.experiment.search_arm import SEARCH_PRESETS, SearchArm
from selfsuite_dagster.experiment.validation import suggestion, validated
from selfsuite_dagster.experiment.world import PROGRAM_KINDS
from selfsuite_dagster.records.base import repeated
from selfsuite_dagster.records.errors import BadInput

PRESETS: dict[str, RetryArm | SearchArm] = {**RETRY_PRESETS, **SEARCH_PRESETS}
MAX_BYTES = 1_000_000


def load_experiment(path: Path) -> Experiment:
    try:
        experiment = _parse(read_yaml(path), path.resolve())
        _check_references(experiment)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    return experiment


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"the file is larger than the limit of {MAX_BYTES:,} bytes")
        return YAML(typ="safe", pure=True).load(path)
    except OSError as error:
        raise BadInput(f"cannot be read: {error.strerror}") from None
    except (YAMLError, ValueError) as error:
        raise BadInput(f"not valid YAML: {str(error).partition('To suppress')[0].strip()}") from None


def _parse(written: Any, path: Path) -> Experiment:
    if not isinstance(written, dict):
        raise BadInput("expected keys with values, such as `model`, `worlds` and `arms`")
    if "folder" in written:
        raise BadInput("folder: unknown key. Did you mean 'store'?")
    data = {"name": path.stem, "folder": path.parent, **written}
    if "arms" in written:
        data["arms"] = {name: _arm(name, keys) for name, keys in _named_arms(written["arms"]).items()}
    arms = list(data.get("arms", ()))
    data.setdefault("baseline", arms[0] if arms and "plain" not in arms else "plain")
    return validated(Experiment, data)


def _named_arms(written: Any) -> dict[str, Any]:
    if isinstance(written, dict):
        return written
    if not isinstance(written, list) or not all(isinstance(name, str) for name in written):
        raise BadInput("arms: expected a list of presets, or names with their settings")
    if doubled := repeated(written):
        raise BadInput(f"arms: '{doubled[0]}' is listed twice")
    return dict.fromkeys(written)


def _arm(name: str, written: Any) -> RetryArm | SearchArm:
    place = f"arms.{name}"
    if not isinstance(written, dict | None):
        raise BadInput(f"{place}: expected settings, such as {{preset: {written}}}")
    overrides = dict(written or {})
    preset_name = str(overrides.pop("preset", name))
    if (preset := PRESETS.get(preset_name)) is None:
        advice = "" if preset_name != name else " An arm with a name of its own needs `preset:`."
        raise BadInput(f"{place}: there is no preset '{preset_name}'. {suggestion(preset_name, PRESETS)}{advice}")
    return validated(type(preset), preset.model_dump(exclude_unset=True) | overrides, place, other_keys=["preset"])


def _check_references(experiment: Experiment) -> None:
    def require(place: str, kind: str, name: str, known: dict[str, Any]) -> None:
        if name not in known:
            raise BadInput(f"{place}: there is no {kind} '{name}'. {suggestion(name, known)}")

    if experiment.arms:
        require("baseline", "arm", experiment.baseline, experiment.arms)
    for name in (name for pair in experiment.pairs for name in pair):
        require("pairs", "arm", name, experiment.arms)
    for name, world in experiment.worlds.items():
        require(f"worlds.{name}.source", "world", world.source.world or name, experiment.worlds)
    for name, arm in experiment.arms.items():
        searches = isinstance(arm, SearchArm)
        needs = "a search arm needs a world of kind pusht or webshop" if searches else "a retry arm needs tools"
        if isinstance(arm, RetryArm) and arm.rate_of:
            require(f"arms.{name}.rate_of", "arm", arm.rate_of, experiment.arms)
            _check_rate_of(experiment, name, experiment.arms[arm.rate_of])
        if not experiment.worlds_of(arm):
            raise BadInput(f"arms.{name}: no world fits it: {needs}")
        for world_name in experiment.worlds_of(arm):
            require(f"arms.{name}.worlds", "world", world_name, experiment.worlds)
            if (experiment.worlds[world_name].kind in PROGRAM_KINDS) != searches:
                raise BadInput(f"arms.{name}.worlds: '{world_name}' does not fit: {needs}")


def _check_rate_of(experiment: Experiment, name: str, matched: RetryArm | SearchArm) -> None:
    if not isinstance(matched, RetryArm) or matched.gate not in ("suite", "evolved"):
        raise BadInput(f"arms.{name}.rate_of: it must name an arm whose gate is `suite` or `evolved`")
    if lacking := [
        world for world in experiment.worlds_of(experiment.arms[name]) if world not in experiment.worlds_of(matched)
    ]:
        raise BadInput(f"arms.{name}.rate_of: that arm does not run in the world '{lacking[0]}'")
