"""Words of the draft itself that start like the half-typed one, and that the vocabulary lacks."""

from collections import Counter

from nextword.models.reader import Reader
from nextword.models.scorers.contract import LIST_SCORER, Start
from nextword.text.pieces import LONGEST_WORD, split_gap
from nextword.text.scripts import is_unspaced

_WEIGHT_PER_USE = 0.004  # such a word ranks as if it had this probability, for each time that it was typed
_SEARCHED = 100_000  # characters of the draft
_MOST_OCCURRENCES = 12  # in them, for each spelling
_LONGEST_UNSPACED = 8  # characters of a word, in a script without spaces
_FEWEST_LETTERS = 2  # that must be typed before the draft is searched


def draft_starts(reader: Reader, draft: str, context: str, typed: str) -> list[Start]:
    """A start that offers the draft's own unknown words, if any fit. `draft` ends in `context` and `typed`."""
    vocabulary, normalise = reader.vocabulary, reader.tokenizer.normalise
    gap, letters = split_gap(typed)
    pending = ""
    weight = _WEIGHT_PER_USE
    if not typed and context[-1:].isalpha() and is_unspaced(context[-1]):
        # Without spaces, the last one or two characters may begin a word.
        last = reader.tokenizer.split_line(context[-LONGEST_WORD:])[-1]
        pending = last[-2:]
        if len(last) > 1 and vocabulary.lookup([last]) == [vocabulary.unk]:
            weight = 1.0  # the model has no better idea than the draft's
    elif len(letters) < _FEWEST_LETTERS:
        return []
    word_start = pending + letters
    earlier_words = _starting_with(reader, draft[-_SEARCHED : -len(word_start)], word_start)
    listed = {
        gap + letters + word[len(word_start) :]: float(times)
        for word, times in earlier_words.items()
        if len(word) > len(word_start) and vocabulary.find(normalise(word)) == vocabulary.unk
    }
    if not listed:
        return []
    history = reader.history((context + gap).removesuffix(pending), word_start)
    unknown = float(reader.distribution(history.tokens)[vocabulary.unk])
    return [Start(LIST_SCORER, listed, weight, pending, match="typed", value=unknown)]


def _starting_with(reader: Reader, text: str, word_start: str) -> Counter[str]:
    """Count the words of `text` that start with `word_start` in any usual case, searching from the end."""
    found = Counter[str]()
    unspaced = is_unspaced(word_start[0])
    longest = _LONGEST_UNSPACED if unspaced else LONGEST_WORD
    for spelling in dict.fromkeys((word_start, word_start.lower(), word_start.capitalize(), word_start.upper())):
        at = len(text)
        for _ in range(_MOST_OCCURRENCES):
            at = text.rfind(spelling, 0, at)
            if at < 0:
                break
            if unspaced or not text[at - 1 : at].isalnum():
                chunk = text[at : at + longest].split(None, 1)[0]
                found[reader.tokenizer.split_chunk(chunk)[0]] += 1
    return found
