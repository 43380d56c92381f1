"""The judges from which a search starts. They are read as text and run in the sandbox, never imported."""
