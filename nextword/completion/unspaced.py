"""Where the half-typed word starts, in Chinese and the other scripts without spaces: the model weighs each place."""

import math
from os.path import commonprefix

from nextword.completion.candidates import LONGEST_WORD, Cut
from nextword.scoring.predictor import A_NAME, History, Predictor
from nextword.text.scripts import is_unspaced

_LONGEST_TYPED, _NEARBY = 4, 20  # characters
_SELDOM = 1e-9  # so that words which the letters could start come first


def ends_unspaced(predictor: Predictor, text: str) -> bool:
    return predictor.tokenizer.mode == "word" and text[-1:].isalpha() and is_unspaced(text[-1])


def cuts(predictor: Predictor, text: str) -> list[Cut]:
    vocabulary, found = predictor.vocabulary, []
    for length in range(min(_LONGEST_TYPED, len(text)) + 1):
        before, typed = text[: len(text) - length], text[len(text) - length :]
        if typed and not (typed[0].isalpha() and is_unspaced(typed[0])):
            break
        start, end = vocabulary.starting_with(typed)
        is_whole_word = vocabulary.find(typed) != vocabulary.unk
        if end - start > (1 if is_whole_word else 0):
            found.append(Cut(_history(predictor, before), typed))
    # An unknown word is likelier than any rare one, so a cut must not win by ending in one where another has none.
    if any(vocabulary.unk not in cut.history.tokens[-2:] for cut in found):
        found = [cut for cut in found if cut.history.tokens[-1:] != (vocabulary.unk,)]
    if len(found) == 1:
        return found
    # Cutting the draft to its tail can change its first tokens, so only the last few are compared.
    shared = len(commonprefix([cut.history.tokens for cut in found]))
    shared = max(shared, len(found[0].history.tokens) - 2 * _LONGEST_TYPED)
    return [cut._replace(likelihood=_likelihood(predictor, cut.history, shared)) for cut in found]


def after_foreign(predictor: Predictor, text: str, begun: Cut) -> list[Cut]:
    """No space says that a number or a Latin word within Chinese is finished, so it may be."""
    typed, vocabulary = begun.typed, predictor.vocabulary
    if predictor.tokenizer.mode != "word" or not typed or is_unspaced(typed[-1]):
        return []
    if not any(map(is_unspaced, begun.history.text[-_NEARBY:])):
        return []
    [token], (start, end) = vocabulary.lookup([typed]), vocabulary.starting_with(predictor.tokenizer.normalise(typed))
    is_only_begun = token == vocabulary.unk and end > start
    likelihood = _SELDOM if is_only_begun else float(predictor.distribution(begun.history)[token]) or _SELDOM
    return [Cut(predictor.history(text, A_NAME), "", likelihood)]


def _history(predictor: Predictor, before: str) -> History:
    """The segmenter often glues the end of unfinished text into one unknown word. Split it in two known ones."""
    vocabulary, history = predictor.vocabulary, predictor.history(before, A_NAME)
    if history.tokens[-1:] != (vocabulary.unk,):
        return history
    word = predictor.tokenizer.split_line(before[-LONGEST_WORD:])[-1]
    splits = (vocabulary.lookup([word[:at], word[at:]]) for at in range(1, len(word)) if is_unspaced(word[0]))
    pieces = next((pieces for pieces in splits if vocabulary.unk not in pieces), [vocabulary.unk])
    return history._replace(tokens=(*history.tokens[:-1], *pieces))


def _likelihood(predictor: Predictor, history: History, start: int) -> float:
    """Of the tokens from `start` on."""
    (tokens, text), words, factors = history, predictor.vocabulary.words, []
    for at in reversed(range(start, len(tokens))):
        text = text.rstrip(" ").removesuffix(words[tokens[at]])
        factors.append(float(predictor.distribution(History(tokens[:at], text))[tokens[at]]))
    return math.prod(factors)
