"""What a word costs when a model has to spell it out."""

from nextword.models.formula import part_working
from nextword.results import PartWorking
from nextword.text.tokenizer import UNK

SPELLING = "spelling"
_BITS_A_BYTE = 8  # of the word's UTF-8, and of one more byte that ends it


def spelling_bits(token: str) -> int:
    """A literal `<unk>` is only itself."""
    return 0 if token == UNK else _BITS_A_BYTE * (len(token.encode(errors="replace")) + 1)


def spelling_working(token: str) -> PartWorking:
    return part_working(SPELLING, "(1 / 256) ** (size + 1)", {"size": len(token.encode(errors="replace"))})
