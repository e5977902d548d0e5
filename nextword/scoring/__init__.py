"""Raw text in, numbers out: next words, scores and their arithmetic, for every kind of model."""
