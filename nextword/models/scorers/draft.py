"""Words of the draft itself that start like the half-typed one, and that the vocabulary lacks."""

from collections import Counter

from nextword.models.reader import Reader
from nextword.models.scorers.contract import LISTED, Start
from nextword.text.pieces import LONGEST_WORD, split_gap
from nextword.text.scripts import is_unspaced

_AS_IF = 0.004  # such a word ranks as if it had this probability, for each time that it was typed
_SEARCHED = 100_000  # characters of the draft
_MOST_PLACES = 12  # in them, for each spelling
_LONGEST_UNSPACED = 8


def draft_starts(reader: Reader, draft: str, context: str, typed: str) -> list[Start]:
    """`draft` is the whole text, which ends in `context` and `typed`."""
    vocabulary, normalise = reader.vocabulary, reader.tokenizer.normalise
    gap, letters = split_gap(typed)
    pending, weight = "", _AS_IF
    if not typed and context[-1:].isalpha() and is_unspaced(context[-1]):
        # Without spaces, the last one or two characters may begin a word.
        last = reader.tokenizer.split_line(context[-LONGEST_WORD:])[-1]
        pending = last[-2:]
        if len(last) > 1 and vocabulary.lookup([last]) == [vocabulary.unk]:
            weight = 1.0  # the model has no better idea than the draft's
    elif len(letters) < 2:
        return []
    begun = pending + letters
    listed = {
        gap + letters + word[len(begun) :]: float(times)
        for word, times in _starting_with(reader, draft[-_SEARCHED : -len(begun)], begun).items()
        if len(word) > len(begun) and vocabulary.find(normalise(word)) == vocabulary.unk
    }
    if not listed:
        return []
    history = reader.history((context + gap).removesuffix(pending), begun)
    unknown = float(reader.distribution(history.tokens)[vocabulary.unk])
    return [Start(LISTED, listed, weight, pending, match="typed", value=unknown)]


def _starting_with(reader: Reader, text: str, begun: str) -> Counter[str]:
    found, unspaced = Counter[str](), is_unspaced(begun[0])
    for spelling in dict.fromkeys((begun, begun.lower(), begun.capitalize(), begun.upper())):
        at = len(text)
        for _ in range(_MOST_PLACES):
            at = text.rfind(spelling, 0, at)
            if at < 0:
                break
            if unspaced or not text[at - 1 : at].isalnum():
                chunk = text[at : at + (_LONGEST_UNSPACED if unspaced else LONGEST_WORD)].split(None, 1)[0]
                found[reader.tokenizer.split_chunk(chunk)[0]] += 1
    return found
