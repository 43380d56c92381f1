"""A small shop's support desk: a conversational world that needs no extra and no data."""
