"""Sorts what an endpoint answers with an error into the few kinds that call for different action."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal

Kind = Literal["quota", "key", "model", "overflow", "refused", "busy", "broken", "unreachable"]

_GATEWAY_TIMEOUTS = (504, 524)
_QUOTA = re.compile(r"insufficient.(quota|credit|balance)|exceeded your current quota|credit balance|billing.hard")
_KEY = re.compile(r"(invalid|incorrect).(x-)?api.key|api key not valid")
_MODEL = re.compile(r"model.not.found|(unknown|invalid|no such) model|model \S+ (does not exist|not found)")
_OVERFLOW = re.compile(
    r"context.(length|window|limit)|exceed.{0,20}context.size|maximum model length"
    r"|(prompt|input|context) (is )?too long|input tokens exceed"
)


@dataclass
class Fault(Exception):
    kind: Kind
    complaint: str
    retry_after: float = 0
    unanswered: bool = False
    """The model may have worked on it, and the provider may bill that."""


def fault_of(status: int, complaint: str, headers: Mapping[str, str]) -> Fault:
    kind = _kind(status, complaint.lower())
    return Fault(kind, f"HTTP {status}: {complaint}", _retry_after(headers), unanswered=status in _GATEWAY_TIMEOUTS)


def _kind(status: int, complaint: str) -> Kind:
    if status == 402 or _QUOTA.search(complaint):
        return "quota"
    if status in (401, 403) or _KEY.search(complaint):
        return "key"
    if status in (429, 503, 529):
        return "busy"
    if _OVERFLOW.search(complaint):
        return "overflow"
    if status in (404, 405) or _MODEL.search(complaint):
        return "model"
    return "refused" if 400 <= status < 500 and status not in (408, 409, 425, 499) else "broken"


def _retry_after(headers: Mapping[str, str]) -> float:
    """Seconds, from a number or a date."""
    with suppress(ValueError):
        return float(headers.get("retry-after-ms", "")) / 1000
    with suppress(ValueError):
        return float(headers.get("retry-after", ""))
    with suppress(ValueError):
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    return 0
