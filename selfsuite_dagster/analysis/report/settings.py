"""The experiment's settings as the report shows them: all that bears on a result, and no secret."""

import io
import re
from typing import Any

from selfsuite_dagster.experiment.experiment import Experiment

HIDDEN = "(hidden)"
_NO_BEARING = {"concurrency", "budget_usd", "store", "journal_url_env", "api_key_env", "timeout_seconds"}
_SECRET = r"[\w-]*(?:key|token|secret|passw|credential|auth|bearer|cookie|header)[\w-]*"
_SECRET_NAME = re.compile(rf"env|{_SECRET}", re.IGNORECASE)
_IN_TEXT = {
    re.compile(r"(?<=://)\S*@"): "",
    re.compile(r"(://[^\s?#]*)[?#]\S*"): rf"\1?{HIDDEN}",
    re.compile(rf"((?:^|\s)(?:{_SECRET}[=:]|-{_SECRET}\s)).*", re.IGNORECASE | re.DOTALL): rf"\1{HIDDEN}",
}


def shown_settings(experiment: Experiment) -> dict[str, Any]:
    """Arms and worlds appear with their defaults. A model appears as written, since an override's defaults are idle."""
    written = experiment.model_dump(mode="json", exclude_unset=True)
    settings = experiment.model_dump(mode="json", exclude_none=True)
    for full, part in [
        (settings, written),
        *((settings["arms"][arm], written["arms"][arm]) for arm in experiment.arms),
    ]:
        full.pop("roles")
        full |= {key: part[key] for key in ("model", "roles") if part.get(key)}
    return dict(_cleaned(settings))


def settings_text(experiment: Experiment) -> str:
    from ruamel.yaml import YAML

    text = io.StringIO()
    YAML().dump(shown_settings(experiment), text)
    return text.getvalue()


def _cleaned(value: Any, secret: bool = False, names: bool = False) -> Any:
    """With `names`, the keys are the user's names for arms or worlds, which say nothing of their values."""
    if isinstance(value, dict):
        idle = set() if names else _NO_BEARING | ({"base_url"} if value.get("id") else set())
        return {
            key: _cleaned(item, secret or (not names and _is_secret(key, item)), key in ("arms", "worlds"))
            for key, item in value.items()
            if key not in idle
        }
    if isinstance(value, list):
        after_a_flag = [False, *(str(item).startswith("-") and _is_secret(str(item), "") for item in value)]
        return [_cleaned(item, secret or follows) for item, follows in zip(value, after_a_flag, strict=False)]
    if secret:
        return HIDDEN
    if isinstance(value, str):
        for pattern, replacement in _IN_TEXT.items():
            value = pattern.sub(replacement, value)
    return value


def _is_secret(name: str, value: object) -> bool:
    """A number is a setting, such as `max_tokens`."""
    return bool(_SECRET_NAME.fullmatch(name)) and not isinstance(value, int | float)
