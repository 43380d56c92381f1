"""Errors whose message is written for the user and shown without a traceback."""


class SelfsuiteError(Exception):
    exit_code = 1


class BadInput(SelfsuiteError):
    """A file, setting or argument is wrong. The message names the place and the cause."""

    exit_code = 2


class Stop(SelfsuiteError):
    """The whole run must end now and can be resumed: budget, quota, a refused key, an outage."""

    exit_code = 3


class Waiting(SelfsuiteError):
    """One partition needs something from a person. The rest of the run goes on."""

    exit_code = 3
