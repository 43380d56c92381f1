"""The base of every stored type, and the one way to hash, seed from or tell apart values."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterable

import orjson
from pydantic import BaseModel, ConfigDict
from pydantic_core import to_jsonable_python


class Record(BaseModel):
    """An immutable value that is stored as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


def digest(*values: object) -> str:
    """Hash JSON-like values, records included, whatever the order of their keys."""
    options = orjson.OPT_SORT_KEYS | orjson.OPT_NON_STR_KEYS
    return digest_bytes(orjson.dumps(values, default=to_jsonable_python, option=options))


def digest_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def seeded(*values: object) -> random.Random:
    """A generator that depends on these values alone."""
    return random.Random(digest(*values))


def repeated(names: Iterable[str]) -> list[str]:
    """The names that occur more than once, in order."""
    return [name for name, count in Counter(names).items() if count > 1]
