"""What the next word must start with."""

import unicodedata

from nextword.corpus.vocabulary import Vocabulary
from nextword.decoding.search import Constraint
from nextword.text.pieces import split_gap

_SHORTEST, _LONGEST = 3, 30  # letters: with fewer, nearly every word is one slip away
_SLIP = 0.003  # the chance of one particular slip
_NO_ACCENTS = 0.3  # the chance of leaving a word's accents out


def as_typed(typed: str) -> Constraint:
    """With nothing typed, any word."""
    return {typed: 1.0}


def one_slip_away(vocabulary: Vocabulary, typed: str) -> Constraint:
    """The beginnings of words that `typed` would be, but for one slip or for its accents."""
    gap, letters = split_gap(typed)
    prefix = vocabulary.tokenizer.normalise(letters)
    if not _SHORTEST <= len(prefix) <= _LONGEST:
        return {}
    chances = dict.fromkeys(_mended(vocabulary, prefix), _SLIP) | dict.fromkeys(
        _accented(vocabulary, prefix), _NO_ACCENTS
    )
    kept: dict[str, float] = {}
    for mended in sorted(chances.keys() - {prefix}):
        start, end = vocabulary.starting_with(mended)
        is_covered = any(mended.startswith(shorter) and chance >= chances[mended] for shorter, chance in kept.items())
        if end > start and not is_covered:
            kept[mended] = chances[mended]
    capital = letters[0].isupper() and vocabulary.tokenizer.folds_case
    return {gap + (mended.capitalize() if capital else mended): chance for mended, chance in kept.items()}


def _mended(vocabulary: Vocabulary, prefix: str) -> set[str]:
    """`prefix` with one letter dropped, added or changed, or two swapped. Only letters that some word has there."""
    mended = set()
    for at in range(len(prefix)):
        head, rest = prefix[:at], prefix[at + 1 :]
        mended |= {head + rest, head + rest[:1] + prefix[at] + rest[1:]}
        if rest:  # any change to the last letter is covered by dropping it
            letters = vocabulary.letters_after(head)
            mended.update(head + letter + tail for letter in letters for tail in (rest, prefix[at:]))
    return mended


def _accented(vocabulary: Vocabulary, prefix: str) -> list[str]:
    heads = [""]
    for typed in prefix:
        heads = [
            head + letter
            for head in heads
            for letter in vocabulary.letters_after(head)
            if typed in (letter, unicodedata.normalize("NFD", letter)[0])
        ]
    return heads
