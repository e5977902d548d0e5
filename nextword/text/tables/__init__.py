"""Tables and JSON. Corpora and rows both read them through `cells.texts_in`."""
