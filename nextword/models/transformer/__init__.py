"""A pretrained causal transformer, as a function from texts to the probabilities of the next subword."""
