"""What the method does when a model cannot give a reply."""

from selfsuite_dagster.llm.errors import ContextOverflow, UnusableReply

NO_USABLE_REPLY = (UnusableReply, ContextOverflow)
"""The failures after which a judge abstains or a step is skipped, on the record. An outage is not among them."""
