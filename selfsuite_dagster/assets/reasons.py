"""Says in a line how two fingerprints differ."""

import re
from collections.abc import Iterator, Mapping

from selfsuite_dagster.storage.receipt import Fingerprint, Partition

MOST_REASONS = 3
_HASH = re.compile(r"[0-9a-f]{32}")


def explain(old: Fingerprint, new: Fingerprint) -> str:
    reasons = [
        *_changes(old.settings, new.settings),
        *_model_changes(old, new),
        *_parent_changes(old, new),
        *(f"{name} changed" for name in new.sources if name in old.sources and old.sources[name] != new.sources[name]),
    ]
    more = [f"and {len(reasons) - MOST_REASONS} more"] if len(reasons) > MOST_REASONS else []
    return "; ".join(reasons[:MOST_REASONS] + more) or "what it depends on changed"


def _changes(old: Mapping[str, object], new: Mapping[str, object], prefix: str = "") -> Iterator[str]:
    for name in {**old, **new}:
        before, after = old.get(name), new.get(name)
        if before == after:
            continue
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _changes(before, after, f"{prefix}{name} ")
        elif _is_readable(before) and _is_readable(after):
            yield f"{prefix}{name} {_shown(before)} → {_shown(after)}"
        else:
            yield f"{prefix}{name} changed"


def _model_changes(old: Fingerprint, new: Fingerprint) -> Iterator[str]:
    roles: dict[str, list[str]] = {}
    for role, model in new.models.items():
        for change in _changes(old.models.get(role, model), model, "model "):
            roles.setdefault(change, []).append(role)
    for change, changed in roles.items():
        yield change if len(changed) == len(new.models) else f"{change} ({', '.join(changed)})"


def _parent_changes(old: Fingerprint, new: Fingerprint) -> Iterator[str]:
    for asset in {**old.parents, **new.parents}:
        before, after = old.parents.get(asset, {}), new.parents.get(asset, {})
        for key in {**before, **after}:
            where = Partition.from_key(key).phrase
            if key not in after:
                yield f"{asset} was removed{where}"
            elif key not in before:
                yield f"{asset} was added{where}"
            elif after[key] != before[key]:
                yield f"{asset} {'changed' if after[key] else 'is not up to date'}{where}"


def _is_readable(value: object) -> bool:
    return len(str(value)) <= 60 and not _HASH.search(str(value))


def _shown(value: object) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
