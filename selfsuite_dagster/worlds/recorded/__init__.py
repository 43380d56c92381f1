"""Recorded transcripts as a world."""
