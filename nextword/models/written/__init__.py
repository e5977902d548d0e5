"""Models of text as it is written, with its capitals, spaces and line breaks: those on `words` and `pretrained`."""
