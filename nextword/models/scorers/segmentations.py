"""Where a word model's next token starts.

The typed text does not always say: “maria.” may be two tokens, or the start of an address. So each segmentation is
searched, weighted by its likelihood.
"""

from collections.abc import Mapping
from os.path import commonprefix
from typing import NamedTuple

from nextword.models.reader import A_NAME, History, Reader
from nextword.text.pieces import LONGEST_WORD, pieces_of, split_gap
from nextword.text.scripts import is_unspaced
from nextword.text.sentences import OPENERS

_MOST_PIECES = 8  # of one token: an address has about so many
_UNKNOWN_WORD_SHARE = 1e-4  # `<unk>` is likelier than any rare word, but it is this particular word only so often


class Segmentation(NamedTuple):
    """One way to tokenize the end of a draft: finished tokens, then the `pending` start of the next."""

    history: History
    pending: str = ""
    allowed_words: frozenset[int] | None = None  # the only next words that lead to this segmentation; None for any
    spellings: Mapping[str, str] = {}  # normalised word → how the person wrote it in a similar context


def segmentations(reader: Reader, context: str, typed: str) -> list[tuple[Segmentation, float]]:
    """Each segmentation, with the likelihood of its finished tokens after those that all segmentations share."""
    gap, letters = split_gap(typed)
    at_boundary = _at_piece_boundary(reader, context + gap, letters)
    if gap or not context or context[-1].isspace():
        return at_boundary
    chunk = context[-LONGEST_WORD:].split()[-1]  # the text since the last space
    if reader.tokenizer.mode == "space":  # only a space ends a token
        pendings = [chunk]
        if letters:
            at_boundary = []
    else:
        pieces = pieces_of(chunk)[-_MOST_PIECES:]
        pendings = ["".join(pieces[at:]) for at in reversed(range(len(pieces)))]
    inside_token = [
        Segmentation(_history(reader, context[: -len(pending)]), pending)
        for pending in pendings
        if _starts_longer_word(reader, pending + letters, len(pending))
    ]
    if not inside_token:
        return at_boundary
    candidates = [segmentation for segmentation, _ in at_boundary] + inside_token
    # Cutting the draft to its tail can change its first tokens, so only the last few are compared.
    shared = len(commonprefix([each.history.tokens for each in candidates]))
    shared = max(shared, len(candidates[0].history.tokens) - 2 * _MOST_PIECES)
    return [(each, _likelihood(reader, each.history.tokens, shared)) for each in candidates]


def _at_piece_boundary(reader: Reader, before: str, letters: str) -> list[tuple[Segmentation, float]]:
    """The segmentations in which the next token starts at the typed letters.

    Those letters decide whether a stop ended the sentence: “What?” she asked, or the U.S. military.
    """
    if not letters:
        return [(Segmentation(_history(reader, before)), 1.0)]
    same_sentence = reader.history(before, letters + "x")  # with the x, the letters are not taken for a whole word
    found = [(Segmentation(same_sentence), 1.0)]
    openers = [word for word in OPENERS if word.startswith(letters)]
    new_sentence = reader.history(before, min(openers)) if openers else same_sentence
    if new_sentence != same_sentence:
        eos_probability = float(reader.distribution(same_sentence.tokens)[reader.vocabulary.eos])
        opener_ids = frozenset(reader.vocabulary.lookup(openers))
        found.append((Segmentation(new_sentence, allowed_words=opener_ids), eos_probability))
    return found


def _starts_longer_word(reader: Reader, begun: str, length: int) -> bool:
    start, end = reader.vocabulary.starting_with(reader.tokenizer.normalise(begun))
    return end > start and len(reader.vocabulary.words[end - 1]) > length


def _history(reader: Reader, before: str) -> History:
    """The segmenter often glues the end of unfinished text into one unknown word. Split it in two known ones."""
    vocabulary = reader.vocabulary
    history = reader.history(before, A_NAME)
    if history.tokens[-1:] != (vocabulary.unk,) or not is_unspaced(before[-1:]):
        return history
    word = "".join(reader.tokenizer.split_line(before[-LONGEST_WORD:])[-1:])
    splits = (vocabulary.lookup([word[:at], word[at:]]) for at in range(1, len(word)))
    halves = next((halves for halves in splits if vocabulary.unk not in halves), [vocabulary.unk])
    return history._replace(tokens=(*history.tokens[:-1], *halves))


def _likelihood(reader: Reader, tokens: tuple[int, ...], start: int) -> float:
    likelihood = 1.0
    for at in range(start, len(tokens)):
        likelihood *= float(reader.distribution(tokens[:at])[tokens[at]])
        if tokens[at] == reader.vocabulary.unk:
            likelihood *= _UNKNOWN_WORD_SHARE
    return likelihood
