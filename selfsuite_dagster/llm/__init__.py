"""Every model call: the client, structured replies, the journal and the budget."""
