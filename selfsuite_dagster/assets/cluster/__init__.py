"""Many machines: one run leads, and launches a run for each world through Dagster's run launcher."""
