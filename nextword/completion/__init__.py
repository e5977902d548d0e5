"""Suggestions for a half-typed word, and the ghost text that continues it."""
