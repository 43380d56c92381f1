"""`plain` on tau2, beside the other harnesses that can run it."""
