"""Models of a language in general, which a person's own text can stand on."""
