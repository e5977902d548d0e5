"""Text as token ids: the vocabulary, the stream and its split."""
