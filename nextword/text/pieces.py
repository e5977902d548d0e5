"""Text as it is written, in pieces that typing on never changes: a word, a line break, or any other one character.

A tokenizer's cuts do change: “maria.” is two tokens, and “maria.lopez@example.com” is one.
"""

import regex

from nextword.text.scripts import SPACED_LETTER
from nextword.text.sentences import PERSONAL_TITLES

GAP = "\ufffc"  # stands where text was taken out
LONGEST_WORD = 60  # characters

_RUN = rf"{SPACED_LETTER}[{SPACED_LETTER}\p{{M}}]*"
_WORD = rf"{_RUN}(?:['’]{_RUN})*"
_PIECE = regex.compile(rf"[^\S\n]*(?:(?i:\L<titles>)\.|{_WORD}|\X)", regex.V1, titles=PERSONAL_TITLES)
_TYPED = regex.compile(rf"(?r)[^\S\n]*(?:{_WORD}['’]?)?\Z", regex.V1)
_ENDS_IN_WORD = regex.compile(rf"(?r){_RUN}\Z", regex.V1)
_STARTS_WORD = regex.compile(SPACED_LETTER, regex.V1)
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]")


def pieces_of(text: str) -> list[str]:
    """Each has the spaces before it, so that they add up to `text`."""
    return _PIECE.findall(text)


def first_piece(text: str) -> str:
    found = _PIECE.match(text)
    return found[0] if found else ""


def split_typed(text: str) -> tuple[str, str]:
    """The finished pieces; and the one that is being typed, which is spaces, the start of a word, both or nothing."""
    found = _TYPED.search(text, max(len(text) - LONGEST_WORD, 0))
    return text[: found.start()], found[0]


def split_gap(piece: str) -> tuple[str, str]:
    """Its spaces, and the rest."""
    rest = piece.lstrip()
    return piece[: len(piece) - len(rest)], rest


def ends_in_word(text: str) -> bool:
    """Whether one more letter would belong to its last piece."""
    return bool(_ENDS_IN_WORD.search(text[-8:]))


def starts_word(text: str) -> bool:
    return bool(_STARTS_WORD.match(text))


def has_emoji(text: str) -> bool:
    return bool(_EMOJI.search(text))
