"""A pretrained causal transformer: subwords in, the probabilities of the next subword out."""
