"""tau2-bench: airline, retail and telecom, on upstream's own environments."""
