"""Words of the draft itself that start like the half-typed one, and that the model lacks."""

from collections import Counter

from nextword.completion.candidates import LONGEST_WORD, Candidate, Cut
from nextword.scoring.predictor import Predictor
from nextword.text.scripts import is_unspaced

_AS_IF = 0.004  # such a word ranks as if it had this probability, for each time that it was typed
_SEARCHED, _MOST_PLACES = 100_000, 12  # characters of the draft, and places in them for each spelling
_LONGEST_UNSPACED = 8


def typed_earlier(predictor: Predictor, cut: Cut, text: str) -> list[Candidate]:
    vocabulary, normalise = predictor.vocabulary, predictor.tokenizer.normalise
    if not cut.typed and text[-1:].isalpha() and is_unspaced(text[-1]):
        cut = _last_characters(predictor, cut, text)
    typed = cut.typed
    if not typed or (len(typed) < 2 and not is_unspaced(typed)):
        return []
    unknown, prefix = float(predictor.distribution(cut.history)[vocabulary.unk]), normalise(typed)
    fresh = {
        normal: Candidate(_AS_IF * times * cut.likelihood, vocabulary.unk, cut, unknown, word, "typed")
        for word, times in reversed(_starting_with(predictor, text[-_SEARCHED : -len(typed)], typed).most_common())
        if len(word) > len(typed)
        and (normal := normalise(word)).startswith(prefix)
        and vocabulary.find(normal) == vocabulary.unk
        and not normal.startswith("<")
    }
    return list(fresh.values())


def _last_characters(predictor: Predictor, cut: Cut, text: str) -> Cut:
    """Without spaces, the last one or two may begin a word that the model lacks."""
    typed, (tokens, before) = predictor.tokenizer.split_line(text[-LONGEST_WORD:])[-1][-2:], cut.history
    # If these are no word that the model knows, it has no better idea than the draft's.
    lost = tokens[-1:] == (predictor.vocabulary.unk,) and len(typed) > 1
    return Cut(cut.history._replace(text=before[: -len(typed)]), typed, 1 / _AS_IF if lost else cut.likelihood)


def _starting_with(predictor: Predictor, text: str, typed: str) -> Counter[str]:
    found, unspaced = Counter[str](), is_unspaced(typed[0])
    for spelling in dict.fromkeys((typed, typed.lower(), typed.capitalize(), typed.upper())):
        at = len(text)
        for _ in range(_MOST_PLACES):
            if (at := text.rfind(spelling, 0, at)) < 0:
                break
            if unspaced or not text[at - 1 : at].isalnum():
                chunk = text[at : at + (_LONGEST_UNSPACED if unspaced else LONGEST_WORD)].split(None, 1)[0]
                found[predictor.tokenizer.split_chunk(chunk)[0]] += 1
    return found
