"""Suggestions from a model of words."""

import re

from nextword.completion import spaced, unspaced
from nextword.completion.candidates import Candidate, Cut, exact, fitting
from nextword.completion.earlier import typed_earlier
from nextword.completion.ghost import Ghost, chance_of, ghost
from nextword.completion.typos import one_slip_away
from nextword.results import Completion, Suggestion
from nextword.scoring.options import CompleteQuery
from nextword.scoring.predictor import Predictor
from nextword.text.scripts import is_unspaced
from nextword.text.spacing import separator

_SURELY_CAPITAL = 0.95
_CAPITALS = re.compile(r"\b([A-ZÀ-ÞА-Я]{2,})(?:[,;:]? +[AI])?[,;:]? +$")  # the last word that has more than one letter
# Without spaces, the likeliest next words are particles of one character, which a list cannot make quicker to type.
_BEGUN = 30  # so after the best suggestion, the rest of a begun word counts this many times


def complete_word(predictor: Predictor, query: CompleteQuery) -> Completion:
    text = predictor.tail(query.text)
    cuts = (unspaced if unspaced.ends_unspaced(predictor, text) else spaced).cuts(predictor, text)
    cuts += unspaced.after_foreign(predictor, text, cuts[0])
    fits, from_draft = [fitting(predictor, cut) for cut in cuts], typed_earlier(predictor, cuts[0], query.text)
    candidates = [candidate for words in fits for candidate in exact(predictor, words, query.k and query.k + 1)]
    candidates = _ranked(candidates + from_draft, len(cuts) > 1)
    if predictor.model.knows_language and len(cuts) > 1:
        candidates[1:] = sorted(candidates[1:], key=lambda each: -each.strength * (_BEGUN if each.cut.typed else 1))
    if len(candidates) < query.k:
        candidates += one_slip_away(predictor, cuts[0], query.k - len(candidates))
    shouting = _is_shouting(predictor, cuts[0])
    suggestions = [
        _suggestion(predictor, each, query.text, shouting) for each in candidates[: query.k + 1 if query.k else None]
    ]
    offer = Ghost()
    if candidates:
        chance = chance_of(predictor, candidates[0], fits, sum(candidate.strength for candidate in from_draft))
        offer = ghost(predictor, candidates[0], suggestions[0].insert, chance, query.confidence)
        offer = offer._replace(phrase=offer.phrase.upper()) if shouting else offer
    if predictor.model.knows_language and len(suggestions) > query.k > 1:
        # In a whole language nearly any few letters are a word. Taking it saves no key, so another gets its place.
        suggestions = [each for each in suggestions if not (each.replace and each.insert == cuts[0].typed)]
    return Completion(
        suggestions[: query.k or None], offer.phrase, predictor.tokenizer.mode, offer.confidence, offer.respelt
    )


def _is_shouting(predictor: Predictor, cut: Cut) -> bool:
    """Whether the text is in capitals here, and not only a word such as NASA that always is."""
    vocabulary, typed = predictor.vocabulary, cut.typed
    if (
        not predictor.tokenizer.folds_case
        or typed != typed.upper()
        or not (last := _CAPITALS.search(cut.history.text[-60:]))
    ):
        return False
    [token] = vocabulary.lookup([last[1]])
    return token != vocabulary.unk and not vocabulary.forms[token].isupper()


def _ranked(candidates: list[Candidate], may_repeat: bool) -> list[Candidate]:
    """A word that two cuts offer is shown once."""
    candidates.sort(key=lambda candidate: -candidate.strength)
    if not may_repeat:
        return candidates
    strongest = {candidate.word: candidate for candidate in reversed(candidates)}
    return [candidate for candidate in candidates if strongest[candidate.word] is candidate]


def _suggestion(predictor: Predictor, candidate: Candidate, raw: str, shouting: bool) -> Suggestion:
    history, typed = candidate.cut.history, candidate.cut.typed
    insert = _as_begun(predictor, _spelling(predictor, candidate), typed)
    insert = insert.upper() if shouting else insert
    return Suggestion(
        word=candidate.word,
        replace=_code_points(predictor, raw, typed),
        insert=insert if typed else separator(predictor.tokenizer, history.text, insert) + insert,
        match=candidate.match,
        space=predictor.tokenizer.mode == "space" or not is_unspaced(insert[-1]),
        **{predictor.measure: candidate.value},
    )


def _spelling(predictor: Predictor, candidate: Candidate) -> str:
    """A small letter that was typed stands against a capital that the context only makes likely."""
    if candidate.match == "typed":
        return candidate.word
    (history, typed, *_), token = candidate.cut, candidate.token
    if typed[:1].islower() and predictor.model.reads_text:
        capitals = predictor.capitals(history, slice(token, token + 1))
        if capitals is not None and capitals[0] < _SURELY_CAPITAL:
            return predictor.vocabulary.shown(token, history.tokens)
    return predictor.shown(history, token)


def _as_begun(predictor: Predictor, word: str, typed: str) -> str:
    """With the capitals and the kind of apostrophe that were typed."""
    if not predictor.tokenizer.folds_case:
        return word
    if len(typed) > 1 and typed.isupper():
        word = word.upper()
    elif typed[:1].isupper():
        word = word[0].upper() + word[1:]
    if "’" in typed:
        return word.replace("'", "’")
    return word.replace("’", "'") if "'" in typed else word


def _code_points(predictor: Predictor, raw: str, typed: str) -> int:
    """How many the half-typed word has in the text as it was sent, with any combining accents and invisible marks."""
    if raw.endswith(typed):
        return len(typed)
    lengths = range(len(typed), 4 * len(typed) + 8)
    return next((length for length in lengths if predictor.tokenizer.clean(raw[-length:]) == typed), len(typed))
