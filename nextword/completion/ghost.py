"""Ghost text: the longest phrase that is likely enough to be right."""

import math
from typing import NamedTuple

from nextword.completion.candidates import Candidate, Fitting
from nextword.scoring.predictor import History, Predictor
from nextword.text.scripts import is_unspaced

_LONGEST_PHRASE = 8  # tokens
# A wrong word spoils the right ones before it, and a right one saves only a second Tab. So each further token must be
# likelier than the whole: this power of the confidence. A textbook model is so seldom sure that it needs no such rule.
_EACH_STEP = 0.4
_MOST_NEW = 0.5
# The chance that a word which a small vocabulary lacks starts with the 0, 1, 2… letters that were typed. It falls
# slowly, because letters that start a known word often start a relative of it.
_NEW_WORD_FITS = (1.0, 0.12, 0.04, 0.02, 0.012, 0.008)
_UNLISTED = 0.1  # the same for a whole language's vocabulary: this to the power of the letters, down to…
_RAREST = 1e-5
# Wrong offers are shown at key after key, and right ones are taken, so the later an offer, the less often it is right.
# The odds fall by this for each letter after the first.
_EACH_LETTER, _MOST_LETTERS = 0.72, 5


class Ghost(NamedTuple):
    phrase: str = ""
    confidence: float | None = None
    respelt: str | None = None  # the typed letters, if the word has other capitals


def _new_word(predictor: Predictor, letters: int) -> float:
    """The chance of a word that the vocabulary lacks, and that starts with the letters typed.

    The share of such words follows Heaps' law. Smoothing allows far less.
    """
    share = min(7 / math.sqrt(len(predictor.vocabulary)), _MOST_NEW)
    if predictor.model.knows_language:
        return share * max(_UNLISTED**letters, _RAREST)
    return share * _NEW_WORD_FITS[min(letters, len(_NEW_WORD_FITS) - 1)]


def chance_of(predictor: Predictor, best: Candidate, fits: list[Fitting], others: float) -> float:
    """That `best` is the word being typed: its share among all words that fit. `others` is for those of the draft."""
    total = others
    for cut, _start, strengths in fits:
        known = float(strengths.sum())
        if not cut.typed and not cut.history.text[-1:].isspace():
            known = float(predictor.distribution(cut.history).sum())  # a mark or the end may come too
        letters = len(cut.typed) * (2 if cut.typed and is_unspaced(cut.typed[0]) else 1)
        # Where the model is sure of a word, the context is one that it knows, and a new word is the less likely.
        total += cut.likelihood * (known + _new_word(predictor, letters) * (1 - min(best.value, 1)))
    strength = best.strength * _EACH_LETTER ** max(min(len(best.cut.typed), _MOST_LETTERS) - 1, 0)
    return strength / (strength + max(total - best.strength, 0)) if strength else 0.0


def ghost(predictor: Predictor, best: Candidate, insert: str, chance: float, confidence: float) -> Ghost:
    """The rest of the best suggestion, then the likeliest tokens while the whole stays above `confidence`."""
    (tokens, before), typed = best.cut.history, best.cut.typed
    normalise = predictor.tokenizer.normalise
    if best.match == "typo" or chance < confidence or normalise(insert[: len(typed)]) != normalise(typed):
        return Ghost()
    history = History((*tokens, best.token), before + insert)
    if best.match == "exact":
        history, chance = continued(predictor, history, chance, confidence, _LONGEST_PHRASE - 1)
    phrase = history.text[len(before + typed) :]
    saves_a_key = len(phrase) > 1 or (phrase and is_unspaced(phrase))
    begun = insert[: len(typed)]
    return Ghost(phrase, chance, begun if begun != typed else None) if saves_a_key else Ghost()


def continued(
    predictor: Predictor, history: History, chance: float, confidence: float, most: int
) -> tuple[History, float]:
    """With up to `most` more tokens, ending in a word; and the chance that all of it is right."""
    vocabulary, kept = predictor.vocabulary, (history, chance)
    least_step = confidence**_EACH_STEP if predictor.model.knows_language else 0
    for _ in range(most):
        scores = predictor.distribution(history)
        token = int(scores.argmax())
        if not scores[token] or token in (vocabulary.eos, vocabulary.unk):
            break
        step = float(scores[token] / scores.sum())
        if (chance := chance * step) < confidence or step < least_step:
            break
        history = predictor.after(history, token)
        if vocabulary.offered[token]:
            kept = history, chance
    return kept
