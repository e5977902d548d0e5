"""Work that a model is put to: mending spelling, and turning pinyin into characters."""
