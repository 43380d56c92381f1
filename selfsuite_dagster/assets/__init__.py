"""The experiment as Dagster assets, and the job that refreshes the stale ones."""
