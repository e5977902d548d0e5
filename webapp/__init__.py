"""The app around the `nextword` library: its command line, its store, its worker and its pages."""
