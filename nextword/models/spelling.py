"""What a word costs when a model has to spell it out."""

import re

import numpy as np

from nextword.models.formula import part_working
from nextword.results import PartWorking
from nextword.text.tokenizer import UNK

SPELLING = "spelling"
_LITERAL_UNK = re.compile(f"\n{UNK}(?=\n)".encode())
_BITS_A_BYTE = 8  # of the word's UTF-8, and of one more byte that ends it


def spelling_bits(token: str) -> int:
    """A literal `<unk>` is only itself."""
    return 0 if token == UNK else _BITS_A_BYTE * (len(token.encode(errors="replace")) + 1)


def spelling_bits_of_lines(tokens: str) -> np.ndarray:
    """`spelling_bits` of each line, at once."""
    text = f"\n{tokens}\n".encode(errors="replace")
    breaks = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    bits = _BITS_A_BYTE * np.diff(breaks)
    literal = [found.start() for found in _LITERAL_UNK.finditer(text)]
    bits[breaks.searchsorted(literal)] = 0
    return bits


def spelling_working(token: str) -> PartWorking:
    return part_working(SPELLING, "(1 / 256) ** (size + 1)", {"size": len(token.encode(errors="replace"))})
