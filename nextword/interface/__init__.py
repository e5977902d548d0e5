"""How the library and its callers speak: options in; messages and progress out."""
