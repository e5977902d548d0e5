"""The list: the likeliest words that start as typed, and then those that are one edit away."""

from nextword.completion.completer import Completer, Cursor
from nextword.completion.draft import code_points
from nextword.decoding.constraints import as_typed, one_edit_away
from nextword.decoding.search import Constraint, Word, search
from nextword.decoding.strategies import Beam
from nextword.results import Suggestion
from nextword.scoring.predictor import Predictor
from nextword.text.pieces import has_emoji, split_gap
from nextword.text.scripts import is_unspaced, is_word

_WIDTH_FACTORS = (1, 8)  # if marks took the words' places in the beam, it is tried again so many times as wide


def suggestions_for(completer: Completer, cursor: Cursor, k: int) -> list[Suggestion]:
    predictor = completer.predictor
    words = _search_words(completer, cursor, as_typed(cursor.typed), k)
    arranged = predictor.arranged(words, cursor.typed, k)  # which may add longer words
    listed = [
        _suggestion(completer, cursor, word)
        for word in arranged
        if not completer.never.forbids(cursor.context, word.text)
    ]
    if cursor.typed and _is_within_unspaced(cursor):
        listed = _with_next_words(completer, cursor, words, listed, k)
    known = sum(_is_known(predictor, word) for word in words)
    if known < k:
        edits = one_edit_away(predictor.vocabulary, cursor.typed)
        if edits:
            listed = _with_typos(completer, cursor, edits, listed, k)
    firsts: dict[str, Suggestion] = {}  # a word that two segmentations offer is shown once
    for suggestion in listed:
        firsts.setdefault(suggestion.word, suggestion)
    return list(firsts.values())[: k or None]


def _search_words(
    completer: Completer, cursor: Cursor, constraint: Constraint, k: int, effort: float = 1
) -> list[Word]:
    for width_factor in _WIDTH_FACTORS:
        found = search(cursor.starts, constraint, Beam(k, effort, width_factor=width_factor)).words
        words = [word for word in found if _is_listable(word) and completer.offers(cursor, word)]
        if len(words) >= k or len(words) == len(found):
            break
    return words


def _is_listable(word: Word) -> bool:
    return "\n" not in word.text and (is_word(word.whole) or has_emoji(word.text))


def _is_known(predictor: Predictor, word: Word) -> bool:
    vocabulary = predictor.vocabulary
    return vocabulary.lookup([word.path.start.pending + word.text.lstrip()]) != [vocabulary.unk]


def _is_within_unspaced(cursor: Cursor) -> bool:
    return is_unspaced(cursor.context[-1:]) and not cursor.typed[:1].isspace()


def _with_next_words(
    completer: Completer, cursor: Cursor, words: list[Word], listed: list[Suggestion], k: int
) -> list[Suggestion]:
    """Add the words that could follow the typed one. Within Chinese, no space says that a number or a Latin word is
    finished.
    """
    after = completer.after(cursor.context + cursor.typed)
    following = [_suggestion(completer, after, word) for word in _search_words(completer, after, as_typed(""), k)]
    longer = [each for each in listed if each.insert != cursor.typed]
    is_finished = not words or words[0].text == cursor.typed
    return following + longer if is_finished else longer + following


def _with_typos(
    completer: Completer, cursor: Cursor, edits: Constraint, listed: list[Suggestion], k: int
) -> list[Suggestion]:
    """Add corrections of a typo. They rank below known words that match exactly, but may outrank unknown ones, which a
    transformer makes up from the typed letters.
    """
    predictor = completer.predictor
    vocabulary, normalise = predictor.vocabulary, predictor.tokenizer.normalise
    typos = [
        _suggestion(completer, cursor, word, "typo")
        for word in _search_words(completer, cursor, edits, k, effort=0)
        if _is_known(predictor, word) and not normalise(word.text).startswith(normalise(cursor.typed))
    ]
    best_typo = max((each.value for each in typos), default=0)
    unlikelier = [each for each in listed if each.match == "exact" and each.value < best_typo]
    doubtful = [each for each in unlikelier if vocabulary.lookup([each.word]) == [vocabulary.unk]]
    sure = [each for each in listed if each not in doubtful]
    if not doubtful:
        return sure + typos
    return sure + sorted(doubtful + typos, key=lambda each: -each.value)


def _suggestion(completer: Completer, cursor: Cursor, word: Word, match: str | None = None) -> Suggestion:
    predictor = completer.predictor
    start = word.path.start
    gap, letters = split_gap(cursor.typed)
    insert = start.pending + word.text[len(gap) :]
    shown, value = predictor.shown(word, insert.strip())
    takes_no_space = is_unspaced(insert[-1]) or (_is_within_unspaced(cursor) and not insert[0].isspace())
    return Suggestion(
        word=shown,
        replace=code_points(predictor, completer.text, start.pending + letters),
        insert=insert,
        match=match or start.match,
        space=predictor.tokenizer.mode == "space" or not takes_no_space,
        **{predictor.measure: value},
    )
