"""Scoring a long text, or many rows, a part at a time."""

from nextword.scoring import rows
from nextword.scoring.rows import rows_of
from nextword.scoring.texts import in_parts, of_all
from nextword.text.batch import Records
from nextword.text.records import lines_of, records

__all__ = ["Records", "in_parts", "lines_of", "of_all", "records", "rows", "rows_of"]
