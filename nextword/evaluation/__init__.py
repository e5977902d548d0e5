"""The figures of finished text."""
