"""The exports of chat apps. Each format is one function here, and one row in `formats.py`."""
