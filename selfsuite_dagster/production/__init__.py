"""Take an arm to production: its exported files, and an API on them that needs no Dagster."""
