"""Where a word model's next token starts. The typed text does not always say, so the model weighs each place."""

from collections.abc import Mapping
from os.path import commonprefix
from typing import NamedTuple

from nextword.models.reader import A_NAME, History, Reader
from nextword.text.pieces import LONGEST_WORD, pieces_of, split_gap
from nextword.text.scripts import is_unspaced
from nextword.text.sentences import OPENERS

_MOST_PIECES = 8  # of one token: an address has about so many
_UNKNOWN = 1e-4  # `<unk>` is likelier than any rare word, but it is this particular word only so often


class Cut(NamedTuple):
    """Finished tokens, then the start of one."""

    history: History
    pending: str = ""
    only: frozenset[int] | None = None  # the words with which the text would be cut so, if not all
    spellings: Mapping[str, str] = {}  # how the person wrote each word in such a place, by its normal form


def cuts(reader: Reader, context: str, typed: str) -> list[tuple[Cut, float]]:
    """Each with the probability of its finished tokens, apart from those that all cuts share."""
    gap, letters = split_gap(typed)
    between = _between_pieces(reader, context + gap, letters)
    chunk = "" if gap or context[-1:].isspace() else "".join(context[-LONGEST_WORD:].split()[-1:])
    if not chunk:
        return between
    if reader.tokenizer.mode == "space":  # only a space ends a token
        pendings, between = [chunk], [] if letters else between
    else:
        pieces = pieces_of(chunk)[-_MOST_PIECES:]
        pendings = ["".join(pieces[at:]) for at in reversed(range(len(pieces)))]
    inside = [
        Cut(_history(reader, context[: -len(pending)]), pending)
        for pending in pendings
        if _starts_longer_word(reader, pending + letters, len(pending))
    ]
    if not inside:
        return between
    every = [cut for cut, _ in between] + inside
    # Cutting the draft to its tail can change its first tokens, so only the last few are compared.
    shared = len(commonprefix([cut.history.tokens for cut in every]))
    shared = max(shared, len(every[0].history.tokens) - 2 * _MOST_PIECES)
    return [(cut, _likelihood(reader, cut.history.tokens, shared)) for cut in every]


def _between_pieces(reader: Reader, before: str, letters: str) -> list[tuple[Cut, float]]:
    """The typed letters decide whether a stop ended the sentence: “What?” she asked, or the U.S. military."""
    if not letters:
        return [(Cut(_history(reader, before)), 1.0)]
    going_on = reader.history(before, letters + "x")
    found = [(Cut(going_on), 1.0)]
    openers = [word for word in OPENERS if word.startswith(letters)]
    afresh = reader.history(before, min(openers)) if openers else going_on
    if afresh != going_on:
        ends = float(reader.distribution(going_on.tokens)[reader.vocabulary.eos])
        found.append((Cut(afresh, only=frozenset(reader.vocabulary.lookup(openers))), ends))
    return found


def _starts_longer_word(reader: Reader, begun: str, length: int) -> bool:
    start, end = reader.vocabulary.starting_with(reader.tokenizer.normalise(begun))
    return end > start and len(reader.vocabulary.words[end - 1]) > length


def _history(reader: Reader, before: str) -> History:
    """The segmenter often glues the end of unfinished text into one unknown word. Split it in two known ones."""
    vocabulary, history = reader.vocabulary, reader.history(before, A_NAME)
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
            likelihood *= _UNKNOWN
    return likelihood
