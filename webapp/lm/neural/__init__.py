"""The feed-forward neural model and the mixture. Only training imports torch."""
