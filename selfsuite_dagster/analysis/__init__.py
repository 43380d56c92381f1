"""Statistics, diagnostics, costs, the audit and the report."""
