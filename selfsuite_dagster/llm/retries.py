"""What follows a fault: another try after a wait, the failure of one call, or a stop."""

import random
from dataclasses import dataclass

from selfsuite_dagster.experiment.model import ModelSettings
from selfsuite_dagster.llm.address import public_url, scrubbed
from selfsuite_dagster.llm.errors import CallFailed, ContextOverflow
from selfsuite_dagster.llm.faults import Fault, Kind
from selfsuite_dagster.records.errors import SelfsuiteError, Stop

FIRST_WAIT_SECONDS = 0.25
_LONGEST_BACKOFF_SECONDS = 30
_PATIENCE_SECONDS = 900
_TRIES = 10
_TRIES_AT_A_WRONG_ADDRESS = 4
_HOPELESS: dict[Kind, tuple[type[SelfsuiteError], str]] = {
    "quota": (Stop, "says that the quota is spent"),
    "key": (Stop, "refused the key"),
    "model": (Stop, "is not served there as it was asked for"),
    "overflow": (ContextOverflow, "has too small a context for the request"),
    "refused": (CallFailed, "refused a request"),
}


@dataclass
class Retries:
    """The failed tries of one call."""

    settings: ModelSettings
    tries: int = 0
    last_answered: int = 0
    seconds: float = 0
    """Spent on tries and on backing off. Queueing behind other calls does not count."""

    def wait_after(self, fault: Fault, seconds_taken: float, answered: int) -> float:
        """Seconds until the next try, or an error if there is none. `answered` counts the endpoint's successes."""
        if fault.kind in _HOPELESS:
            raise self._error(*_HOPELESS[fault.kind], fault)
        if fault.retry_after > _PATIENCE_SECONDS:
            raise self._error(Stop, f"asks for a wait of {fault.retry_after:.0f} s", fault)
        backoff = min(_LONGEST_BACKOFF_SECONDS, FIRST_WAIT_SECONDS * 2.0 ** min(self.tries, _TRIES))
        wait = max(0.0, fault.retry_after) + backoff * random.uniform(0.5, 1)
        self.tries += 1
        self.seconds += seconds_taken
        if self._exhausted(fault, answered):
            others_got_through = answered > self.last_answered
            raise self._error(CallFailed if others_got_through else Stop, f"failed {self.tries} times in a row", fault)
        self.seconds, self.last_answered = self.seconds + wait, answered
        return wait

    def _exhausted(self, fault: Fault, answered: int) -> bool:
        if self.seconds > _PATIENCE_SECONDS and self.tries > 1:
            return True
        if fault.kind == "unreachable" and not answered:
            return self.tries >= _TRIES_AT_A_WRONG_ADDRESS
        # An endpoint that has worked and is merely busy is worth waiting for.
        return self.tries >= _TRIES and not (fault.kind == "busy" and answered)

    def _error(self, kind: type[SelfsuiteError], what: str, fault: Fault) -> SelfsuiteError:
        complaint = scrubbed(fault.complaint, self.settings)
        return kind(f"the model '{self.settings.name}' at {public_url(self.settings)} {what}: {complaint}")
