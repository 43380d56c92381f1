"""Typed Python functions as a world."""
