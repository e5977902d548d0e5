"""What goes into `read`, and what comes out."""

from nextword.text.formats import FORMATS
from nextword.text.reading import File, Source, Text
from nextword.text.scripts import is_han
from nextword.text.tokenizer import Tokenizer

__all__ = ["FORMATS", "File", "Source", "Text", "Tokenizer", "is_han"]
