"""What words share by their spelling, so that a rare word learns from its relatives (Botha and Blunsom, 2014)."""

from collections import Counter

import numpy as np

from nextword.text.scripts import is_unspaced

PIECES = 4  # of each word
_STEM = 4  # letters


def _pieces_of(form: str) -> tuple[str, ...]:
    """Each is marked with its kind. In Chinese the characters carry the meaning, and the last often the word class."""
    word = form.casefold()
    if is_unspaced(word[0]):
        return f"character {word[0]}", f"character {word[-1]}", f"ending {word[-1]}", f"length {len(word)}"
    shape = "digits" if word[0].isdigit() else "capital" if form[0].isupper() else "small"
    return f"stem {word[:_STEM]}", f"ending {word[-1]}", f"ending {word[-3:]}", shape


def shared_pieces(forms: list[str]) -> np.ndarray:
    """[words, PIECES]: a number from 1 for each piece that several words have, and 0 for any other or for no word."""
    pieces = [_pieces_of(form) if form else ("",) * PIECES for form in forms]
    times = Counter(piece for own in pieces for piece in set(own) if piece)
    number = {piece: at for at, piece in enumerate(sorted(piece for piece in times if times[piece] > 1), 1)}
    return np.array([[number.get(piece, 0) for piece in own] for own in pieces], np.int64)
