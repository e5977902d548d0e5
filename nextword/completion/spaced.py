"""Where the half-typed word starts, in the scripts that have spaces."""

from nextword.completion.candidates import LONGEST_WORD, Cut
from nextword.scoring.predictor import A_NAME, Predictor
from nextword.text.sentences import OPENERS

_PLAUSIBLE = 0.1  # a word's share of all that start with it


def settled(predictor: Predictor, text: str) -> str:
    """`text` without its last letters, if they are no word yet but could become one."""
    vocabulary, tail = predictor.vocabulary, predictor.tail(text)
    if predictor.tokenizer.mode == "char" or not (typed := half_typed(predictor, tail)):
        return tail
    start, end = vocabulary.starting_with(prefix := predictor.tokenizer.normalise(typed))
    is_word = end > start and vocabulary.words[start] == prefix
    if is_word and predictor.model.knows_language:  # in which nearly any few letters are one
        scores = predictor.distribution(cuts(predictor, tail)[0].history)[start:end]
        is_word = scores[0] >= _PLAUSIBLE * scores.sum()
    return tail[: -len(typed)] if end > start and not is_word else tail


def half_typed(predictor: Predictor, text: str) -> str:
    if not text or text[-1].isspace():
        return ""
    chunk = text[-LONGEST_WORD:].split()[-1]
    *others, last = predictor.tokenizer.split_chunk(chunk)
    if last in "'’" and others and others[-1][-1].isalnum():  # don’ is the start of don’t
        start, end = predictor.vocabulary.starting_with(predictor.tokenizer.normalise(others[-1] + last))
        return others[-1] + last if end > start else ""
    return last if predictor.tokenizer.mode == "space" or (last[0].isalnum() and last[-1] != ".") else ""


def cuts(predictor: Predictor, text: str) -> list[Cut]:
    typed = half_typed(predictor, text)
    before = text[: len(text) - len(typed)]
    if not typed:
        return [Cut(predictor.history(before, A_NAME), typed)]
    # The typed letters decide whether a stop ended the sentence: “What?” she asked, or the U.S. military.
    going_on = Cut(predictor.history(before, typed + "x"), typed)
    openers = frozenset(word for word in OPENERS if word.startswith(typed))
    if openers and (afresh := predictor.history(before, min(openers))) != going_on.history:
        ends = float(predictor.distribution(going_on.history)[predictor.vocabulary.eos])
        return [going_on, Cut(afresh, typed, ends, frozenset(predictor.vocabulary.lookup(openers)))]
    return [going_on]
