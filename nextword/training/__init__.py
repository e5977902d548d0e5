"""From a corpus to a model, or to figures about many."""
