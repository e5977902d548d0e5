"""Nextword: train n-gram and neural language models, then predict, complete and score text."""
