"""One search for the next word, over any scorers and under a constraint."""
