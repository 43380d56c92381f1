"""Stored partitions, addressed by content."""
