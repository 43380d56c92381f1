"""What the method does when a model cannot give a reply."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from selfsuite_dagster.llm.errors import ContextOverflow, UnusableReply

NO_USABLE_REPLY = (UnusableReply, ContextOverflow)
"""The failures that one bad reply or one long transcript can cause. An outage is not among them."""


@contextmanager
def dispensable(step: str) -> Iterator[None]:
    """Go on after the block, with a warning, if the model gives no usable reply in it."""
    try:
        yield
    except NO_USABLE_REPLY as error:
        logging.getLogger(__name__).warning("Going on without %s: %r", step, str(error))
