"""Language models: estimation, queries and files. Nothing here knows of Flask or SQL."""
