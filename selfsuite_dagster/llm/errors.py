"""How one call can fail without ending the run."""

from collections.abc import Sequence

from selfsuite_dagster.records.errors import SelfsuiteError


class ContextOverflow(SelfsuiteError):
    """The request is longer than the model's context."""


class CallFailed(SelfsuiteError):
    """The endpoint serves other requests, but not this one. That is never the agent's fault."""


class UnusableReply(SelfsuiteError):
    """No reply could be used, even after asking again."""

    def __init__(self, message: str, calls: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.calls = tuple(calls)
        """The journal keys of those replies, for `Client.forget`."""


class CutOff(UnusableReply):
    """The reply stopped at the limit on its length."""
