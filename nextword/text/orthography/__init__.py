"""How each language spells the words that wordfreq counts under folded keys."""
