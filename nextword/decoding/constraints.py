"""What the next word must start with."""

import unicodedata

from nextword.corpus.vocabulary import Vocabulary
from nextword.decoding.search import Constraint
from nextword.text.pieces import split_gap

_SHORTEST, _LONGEST = 3, 30  # letters: with fewer, nearly every word is one edit away
_TYPO = 0.003  # the chance of one particular typo
_NO_ACCENTS = 0.3  # the chance of leaving a word's accents out


def as_typed(typed: str) -> Constraint:
    """The word must start with exactly `typed`. With nothing typed, any word may follow."""
    return {typed: 1.0}


def one_edit_away(vocabulary: Vocabulary, typed: str) -> Constraint:
    """The prefixes of known words that differ from `typed` by one edit, or only by their accents."""
    gap, letters = split_gap(typed)
    prefix = vocabulary.tokenizer.normalise(letters)
    if not _SHORTEST <= len(prefix) <= _LONGEST:
        return {}
    chances = dict.fromkeys(_single_edits(vocabulary, prefix), _TYPO)
    chances |= dict.fromkeys(_with_accents(vocabulary, prefix), _NO_ACCENTS)
    kept: dict[str, float] = {}
    for edited in sorted(chances.keys() - {prefix}):
        start, end = vocabulary.starting_with(edited)
        is_covered = any(edited.startswith(shorter) and chance >= chances[edited] for shorter, chance in kept.items())
        if end > start and not is_covered:
            kept[edited] = chances[edited]
    capital = letters[0].isupper() and vocabulary.tokenizer.folds_case
    return {gap + (edited.capitalize() if capital else edited): chance for edited, chance in kept.items()}


def _single_edits(vocabulary: Vocabulary, prefix: str) -> set[str]:
    """`prefix` with one letter dropped, added or changed, or two swapped. Only letters that some word has there."""
    edited = set()
    for at in range(len(prefix)):
        head, rest = prefix[:at], prefix[at + 1 :]
        edited.add(head + rest)  # a deletion
        edited.add(head + rest[:1] + prefix[at] + rest[1:])  # a transposition
        if rest:  # any change to the last letter is covered by dropping it
            letters = vocabulary.letters_after(head)
            edited.update(head + letter + rest for letter in letters)  # substitutions
            edited.update(head + letter + prefix[at:] for letter in letters)  # insertions
    return edited


def _with_accents(vocabulary: Vocabulary, prefix: str) -> list[str]:
    """The prefixes of known words that are `prefix`, with or without accents on its letters."""
    heads = [""]
    for typed in prefix:
        heads = [
            head + letter
            for head in heads
            for letter in vocabulary.letters_after(head)
            if typed in (letter, unicodedata.normalize("NFD", letter)[0])
        ]
    return heads
