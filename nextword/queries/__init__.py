"""Raw text in, answers out, for every kind of model."""
