"""Suggestions for a half-typed word, and the ghost text that continues it."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from webapp.lm.generation import shown, write
from webapp.lm.model import top
from webapp.lm.options import CompleteQuery
from webapp.lm.predictor import A_NAME, Predictor
from webapp.lm.vocabulary import Vocabulary
from webapp.text.scripts import is_unspaced
from webapp.text.sentences import OPENERS
from webapp.text.spacing import separator
from webapp.text.tokenizer import EOS, SPACE

TYPO_FROM = 3  # letters: with fewer, nearly every word is one slip away
TYPED_EARLIER = 0.004  # a word of this text that the corpus lacks ranks as if it had this probability
CONFIDENT = 0.35  # ghost text goes on while the next token has this probability…
LONGEST_PHRASE = 6  # …for at most this many tokens
_LONGEST_WORD = 60
_LONGEST_UNSPACED = 4


class Reading(NamedTuple):
    """One way to take the text: finished tokens, then the start of a word."""

    before: str
    history: list[int]
    typed: str
    likelihood: float = 1.0  # of `history`, against the other readings
    only: frozenset[int] | None = None  # the words with which the text would be read so, if not all


class Candidate(NamedTuple):
    strength: float
    token: int
    reading: Reading
    value: float
    word: str
    match: str = "exact"


def complete(predictor: Predictor, query: CompleteQuery) -> dict[str, Any]:
    text = predictor.tail(query.text)
    if predictor.tokenizer.mode == "char":
        return {**_complete_by_character(predictor, text, query.k), "tokens": "char"}
    readings = _readings(predictor, text)
    candidates = [candidate for reading in readings for candidate in _exact(predictor, reading, query.k)]
    candidates += _typed_earlier(predictor, readings, query.text)
    candidates.sort(key=lambda candidate: -candidate.strength)
    if len(readings) > 1:  # a word that two readings offer is shown once
        strongest = {candidate.word: candidate for candidate in reversed(candidates)}
        candidates = [candidate for candidate in candidates if strongest[candidate.word] is candidate]
    if len(candidates) < query.k:
        candidates += _one_slip_away(predictor, readings[0], query.k - len(candidates))
    suggestions = [_suggestion(predictor, candidate, query.text) for candidate in candidates[: query.k or None]]
    phrase = _phrase(predictor, candidates[0], suggestions[0]["insert"]) if candidates else ""
    return {"suggestions": suggestions, "phrase": phrase, "tokens": predictor.tokenizer.mode}


def settled(predictor: Predictor, text: str) -> str:
    """`text` without its last letters, if they are no word yet but could become one."""
    vocabulary, tail = predictor.vocabulary, predictor.tail(text)
    if predictor.tokenizer.mode == "char" or not (typed := _half_typed(predictor, tail)):
        return tail
    start, end = vocabulary.starting_with(prefix := predictor.tokenizer.normalise(typed))
    return tail[: -len(typed)] if end > start and vocabulary.words[start] != prefix else tail


def _half_typed(predictor: Predictor, text: str) -> str:
    if not text or text[-1].isspace():
        return ""
    chunk = text[-_LONGEST_WORD:].split()[-1]
    *others, last = predictor.tokenizer.split_chunk(chunk)
    if last in "'’" and others and others[-1][-1].isalnum():  # don’ is the start of don’t
        start, end = predictor.vocabulary.starting_with(predictor.tokenizer.normalise(others[-1] + last))
        return others[-1] + last if end > start else ""
    return last if predictor.tokenizer.mode == "space" or (last[0].isalnum() and last[-1] != ".") else ""


def _readings(predictor: Predictor, text: str) -> list[Reading]:
    if predictor.tokenizer.mode == "word" and text[-1:].isalpha() and is_unspaced(text[-1]):
        return _unspaced_readings(predictor, text)
    typed = _half_typed(predictor, text)
    before = text[: len(text) - len(typed)]
    if not typed:
        return [Reading(before, predictor.history(before, A_NAME), typed)]
    # The typed letters decide whether a stop ended the sentence: “What?” she asked, or the U.S. military.
    going_on = Reading(before, predictor.history(before, typed + "x"), typed)
    openers = frozenset(word for word in OPENERS if word.startswith(typed))
    if openers and (afresh := predictor.history(before, min(openers))) != going_on.history:
        ends = float(predictor.distribution(going_on.history)[predictor.vocabulary.eos])
        return [going_on, Reading(before, afresh, typed, ends, frozenset(predictor.vocabulary.lookup(openers)))]
    return [going_on]


def _unspaced_readings(predictor: Predictor, text: str) -> list[Reading]:
    """Without spaces, any of the last few characters may begin a word. The model weighs each such reading."""
    vocabulary, readings = predictor.vocabulary, []
    for length in range(min(_LONGEST_UNSPACED, len(text)) + 1):
        before, typed = text[: len(text) - length], text[len(text) - length :]
        if typed and not (typed[0].isalpha() and is_unspaced(typed[0])):
            break
        start, end = vocabulary.starting_with(typed)
        if end - start > (vocabulary.find(typed) != vocabulary.unk):
            history = predictor.history(before, A_NAME)
            if history[-1:] == [vocabulary.unk]:
                history[-1:] = _known_pieces(predictor, before)
            readings.append(Reading(before, history, typed))
    readings = [reading for reading in readings if reading.history[-1:] != [vocabulary.unk]] or readings
    if len(readings) == 1:
        return readings
    # Cutting the draft to its tail can change its first tokens, so histories are compared from where they last agree.
    first = readings[0].history
    shared = min(
        next((at for at, pair in enumerate(zip(first, r.history, strict=False)) if pair[0] != pair[1]), len(r.history))
        for r in readings
    )
    shared = max(min(shared, len(first)), len(first) - 2 * _LONGEST_UNSPACED)

    def likelihood(history: list[int]) -> float:
        return math.prod(float(predictor.distribution(history[:at])[history[at]]) for at in range(shared, len(history)))

    return [reading._replace(likelihood=likelihood(reading.history)) for reading in readings]


def _known_pieces(predictor: Predictor, text: str) -> list[int]:
    """The segmenter often glues the end of unfinished text into one unknown word. Split it in two known ones."""
    vocabulary, word = predictor.vocabulary, predictor.tokenizer.split_line(text[-_LONGEST_WORD:])[-1]
    splits = (vocabulary.lookup([word[:at], word[at:]]) for at in range(1, len(word)) if is_unspaced(word[0]))
    return next((pieces for pieces in splits if vocabulary.unk not in pieces), [vocabulary.unk])


def _exact(predictor: Predictor, reading: Reading, k: int) -> list[Candidate]:
    vocabulary, prefix = predictor.vocabulary, predictor.tokenizer.normalise(reading.typed)
    start, end = vocabulary.starting_with(prefix)
    if prefix and is_unspaced(prefix[-1]) and start < end and vocabulary.words[start] == prefix:
        start += 1  # taking a word that is already typed would add nothing, not even a space
    scores = predictor.distribution(reading.history)[start:end] * vocabulary.offered[start:end]
    if reading.only is not None:
        scores[~np.isin(np.arange(start, end), list(reading.only))] = 0
    best = top(scores, k)
    return [
        Candidate(value * reading.likelihood, start + at, reading, value, vocabulary.forms[start + at])
        for at, value in zip(best, scores[best].tolist(), strict=True)
    ]


def _typed_earlier(predictor: Predictor, readings: list[Reading], text: str) -> list[Candidate]:
    """Words of this text that start like the half-typed one, and that the corpus lacks."""
    vocabulary, tokenizer, reading = predictor.vocabulary, predictor.tokenizer, readings[0]
    if not reading.typed and text[-1:].isalpha() and is_unspaced(text[-1]):
        typed = tokenizer.split_line(text[-_LONGEST_WORD:])[-1][-2:]
        # If these letters are no word that the model knows, it has no better idea than the draft's.
        lost = reading.history[-1:] == [vocabulary.unk] and len(typed) > 1
        reading = Reading(
            reading.before[: -len(typed)], reading.history, typed, 1 / TYPED_EARLIER if lost else reading.likelihood
        )
    typed = reading.typed
    if not typed or (len(typed) < 2 and not is_unspaced(typed)):
        return []
    text, found = text[-100_000 : -len(typed)], Counter[str]()
    for spelling in dict.fromkeys((typed, typed.lower(), typed.capitalize(), typed.upper())):
        at = len(text)
        for _ in range(12):
            if (at := text.rfind(spelling, 0, at)) < 0:
                break
            if not text[at - 1 : at].isalnum() or is_unspaced(typed[0]):
                reach = 8 if is_unspaced(typed[0]) else _LONGEST_WORD
                found[tokenizer.split_chunk(text[at : at + reach].split(None, 1)[0])[0]] += 1
    unknown = float(predictor.distribution(reading.history)[vocabulary.unk])
    prefix = tokenizer.normalise(typed)
    fresh = {
        normal: Candidate(TYPED_EARLIER * times * reading.likelihood, vocabulary.unk, reading, unknown, word, "typed")
        for word, times in reversed(found.most_common())
        if len(word) > len(typed)
        and (normal := tokenizer.normalise(word)).startswith(prefix)
        and vocabulary.find(normal) == vocabulary.unk
        and not normal.startswith("<")
    }
    return list(fresh.values())


def _one_slip_away(predictor: Predictor, reading: Reading, k: int) -> list[Candidate]:
    vocabulary, prefix = predictor.vocabulary, predictor.tokenizer.normalise(reading.typed)
    if not TYPO_FROM <= len(prefix) <= 30 or is_unspaced(prefix[-1]):
        return []
    ranges = {vocabulary.starting_with(mended) for mended in _mended(vocabulary, prefix)}
    near = [np.arange(start, end) for start, end in ranges if end > start]
    if not near:
        return []
    start, end = vocabulary.starting_with(prefix)
    ids = np.unique(np.concatenate(near))
    scores = predictor.distribution(reading.history)[ids] * (vocabulary.offered[ids] & ((ids < start) | (ids >= end)))
    return [
        Candidate(0, int(ids[at]), reading, float(scores[at]), vocabulary.forms[ids[at]], "typo")
        for at in top(scores, k)
    ]


def _mended(vocabulary: Vocabulary, prefix: str) -> set[str]:
    """`prefix` with one letter dropped, added or changed, or two swapped. Only letters that some word has there."""
    mended = set()
    for at in range(len(prefix)):
        head, rest = prefix[:at], prefix[at + 1 :]
        mended |= {head + rest, head + rest[:1] + prefix[at] + rest[1:]}
        if rest:  # any change to the last letter is covered by dropping it
            letters = vocabulary.letters_after(head)
            mended.update(head + letter + tail for letter in letters for tail in (rest, prefix[at:]))
    return mended


def _suggestion(predictor: Predictor, candidate: Candidate, raw: str) -> dict[str, Any]:
    vocabulary, (before, history, typed, *_) = predictor.vocabulary, candidate.reading
    insert = candidate.word if candidate.match == "typed" else shown(vocabulary, history, candidate.token)
    if predictor.tokenizer.mode == "word" and not predictor.tokenizer.keep_case:
        if len(typed) > 1 and typed.isupper():
            insert = insert.upper()
        elif typed[:1].isupper():
            insert = insert[0].upper() + insert[1:]
        if "’" in typed or "'" in typed:
            insert = insert.replace("'", "’") if "’" in typed else insert.replace("’", "'")
    replace = len(typed)
    if not raw.endswith(typed):  # it was typed with combining accents or invisible marks
        clean = predictor.tokenizer.clean
        replace = next((n for n in range(len(typed), 4 * len(typed) + 8) if clean(raw[-n:]) == typed), replace)
    return {
        "word": candidate.word,
        "replace": replace,
        "insert": insert if typed else separator(predictor.tokenizer, before, insert) + insert,
        predictor.measure: candidate.value,
        "match": candidate.match,
        "space": predictor.tokenizer.mode == "space" or not is_unspaced(insert[-1]),
    }


def _phrase(predictor: Predictor, best: Candidate, insert: str) -> str:
    """The rest of the best suggestion, then further tokens while the model is confident of them."""
    vocabulary, (before, history, typed, *_) = predictor.vocabulary, best.reading
    normalise = predictor.tokenizer.normalise
    if (
        best.match == "typo"
        or normalise(insert[: len(typed)]) != normalise(typed)
        or (not typed and best.value < CONFIDENT / 3)
    ):
        return ""
    history = [*history, best.token]
    further = _confident(predictor, history, LONGEST_PHRASE - 1) if best.match == "exact" else []
    return write(vocabulary, before + typed + insert[len(typed) :], history, further)[len(before + typed) :]


def _confident(predictor: Predictor, history: list[int], most: int) -> list[int]:
    vocabulary, tokens, joint = predictor.vocabulary, list[int](), 1.0
    while len(tokens) < most:
        scores = predictor.distribution(history + tokens)
        token = int(scores.argmax())
        joint *= float(scores[token])
        if scores[token] < CONFIDENT or joint < CONFIDENT / 3 or token in (vocabulary.eos, vocabulary.unk):
            break
        tokens.append(token)
    return tokens


def _complete_by_character(predictor: Predictor, text: str, k: int) -> dict[str, Any]:
    """The likeliest next letters, each continued greedily to the end of its word."""
    vocabulary, history = predictor.vocabulary, predictor.history(text)
    letters = 0
    while (
        letters < min(len(text), _LONGEST_WORD) and text[-1 - letters].isalnum() and not is_unspaced(text[-1 - letters])
    ):
        letters += 1
    typed, scores = text[len(text) - letters :], predictor.distribution(history)
    suggestions, lead = [], ""
    if text[-1:].strip() and not text[-1].isalnum() and vocabulary.words[int(scores.argmax())] in (SPACE, EOS):
        lead = "" if is_unspaced(text[-1]) or any(map(is_unspaced, text[-3:])) else " "  # after punctuation
        scores = predictor.distribution(history := predictor.history(text + lead, A_NAME))
    for first in top(scores * vocabulary.offered, min(k or 100, 100)):
        tokens, value = [first], float(scores[first])
        while len(tokens) < 24 and not is_unspaced(vocabulary.words[first][0]):
            following = predictor.distribution(history + tokens)
            if not (vocabulary.offered[token := int(following.argmax())] and following[token]):
                break
            tokens, value = [*tokens, token], value * float(following[token])
        rest = "".join(vocabulary.words[token] for token in tokens)
        suggestion = {
            "word": typed + rest,
            "replace": 0,
            "insert": lead + rest,
            predictor.measure: value,
            "match": "exact",
        }
        suggestion["space"] = not is_unspaced(rest[-1])
        suggestions.append((value, history + tokens, suggestion))
    if not suggestions:
        return {"suggestions": [], "phrase": ""}
    suggestions.sort(key=lambda suggestion: -suggestion[0])
    value, after, best = suggestions[0]
    further = "".join(vocabulary.words[token] for token in _confident(predictor, after, 12)).replace(SPACE, " ")
    if not is_unspaced(further[:1]):
        further = further.rpartition(" ")[0]
    phrase = f"{best['insert']}{further}" if value >= CONFIDENT / 3 else ""
    return {"suggestions": [suggestion for _, _, suggestion in suggestions], "phrase": phrase}
