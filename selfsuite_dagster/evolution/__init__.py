"""JET: judge search, program search and the sandbox that both run in."""
