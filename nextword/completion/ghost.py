"""Ghost text: a run of pieces that is likely enough to be right. It only ever adds to what was typed."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from nextword.completion.calibration import CALIBRATIONS, Calibration, Piece, text_of
from nextword.completion.completer import Completer, Cursor
from nextword.decoding.constraints import as_typed
from nextword.decoding.search import search
from nextword.decoding.strategies import Beam
from nextword.system import pace
from nextword.text.pieces import LONGEST_WORD, ends_in_word, first_piece, has_emoji
from nextword.text.scripts import is_unspaced, is_word

_LONGEST = 80  # pieces
_LONGEST_UNSURE = 8  # pieces; each later one must be likelier than not, whatever the confidence
_MOST_FROM_TRANSFORMER = 8  # pieces; a typist would wait too long for a transformer to go further, so the stand-in does
_CALIBRATION_MARGIN = 0.85  # of the confidence: calibration lifts no lower probability above it
_SEARCH_FLOOR = 0.25  # of the confidence: the search drops pieces that are less likely
_FLOORS_TO_SHOW = 3  # a piece is shown only well above that floor
_SURE_MARK = 0.9  # a mark at the end saves one key and risks the whole phrase
_SURE_SPACE = 0.9  # and so does a space


class Ghost(NamedTuple):
    phrase: str = ""
    chance: float | None = None


def ghost_text(completer: Completer, cursor: Cursor, confidence: float | None) -> Ghost:
    confidence = completer.predictor.confidence if confidence is None else confidence
    pieces = likeliest_pieces(completer, cursor, confidence * _SEARCH_FLOOR)
    return offer_of(pieces, CALIBRATIONS[completer.predictor.model.predictor], confidence)


def offer_of(pieces: Iterator[Piece], calibration: Calibration, confidence: float) -> Ghost:
    """The longest phrase whose chance is at least `confidence`. Each piece costs a search, so few are drawn."""
    taken = opening_of(pieces, confidence * _CALIBRATION_MARGIN)
    chance = calibration.chance(taken) if taken else -1
    if chance < confidence:
        return Ghost()
    offer = _offer(taken, chance, confidence)
    is_inside_word = bool(taken[0].typed.strip())
    minimum = confidence ** calibration.strictness[is_inside_word]
    for piece in pieces:
        chance *= piece.probability
        if len(taken) >= _LONGEST_UNSURE:
            minimum = max(minimum, 0.5)
        if chance < confidence or piece.probability < minimum:
            break
        taken.append(piece)
        if _can_end(taken):
            offer = _offer(taken, chance, confidence)
    return offer


def _offer(pieces: list[Piece], chance: float, confidence: float) -> Ghost:
    """The pieces as ghost text. A space that is all but sure to follow is added, which saves one more key."""
    phrase = text_of(pieces)
    space_probability = pieces[-1].space_probability
    if space_probability >= _SURE_SPACE and chance * space_probability >= confidence:
        return Ghost(phrase + " ", chance * space_probability)
    return Ghost(phrase, chance) if _saves_a_key(phrase) else Ghost()


def opening_of(pieces: Iterator[Piece], minimum: float) -> list[Piece]:
    """The fewest pieces that can be shown, or an empty list if their probability falls below `minimum` first."""
    taken = []
    probability = 1.0
    for piece in islice(pieces, _LONGEST_UNSURE):
        taken.append(piece)
        probability *= piece.probability
        if probability < minimum:
            break
        if _can_end(taken):
            return taken
    return []


def _saves_a_key(phrase: str) -> bool:
    return len(phrase) > 1 or not phrase.isascii()


def _can_end(pieces: list[Piece]) -> bool:
    """Whether ghost text may stop after these pieces."""
    last = pieces[-1]
    phrase = text_of(pieces) + " " * (last.space_probability >= _SURE_SPACE)
    is_doubtful_mark = not is_word(last.text) and not has_emoji(last.text) and last.probability < _SURE_MARK
    return _saves_a_key(phrase) and bool(last.text.strip()) and not is_doubtful_mark


def likeliest_pieces(completer: Completer, cursor: Cursor, floor: float) -> Iterator[Piece]:
    """Decode greedily, a piece at a time, to the end of the line. The search drops what is below `floor`."""
    typed = cursor.typed
    has_text = False
    for count in range(_LONGEST):
        text, probability = _likeliest_piece(completer, cursor, floor)
        if text is None or ("\n" in text and has_text):
            return
        if count + 1 >= _MOST_FROM_TRANSFORMER or pace.current.get().rivals():
            completer = completer.stand_in
        context = cursor.context + cursor.typed + text
        may_be_shown = text.strip() and probability >= _FLOORS_TO_SHOW * floor
        space_probability = _chance_of_space(completer, context) if may_be_shown else 0.0
        yield Piece(text, probability, typed, space_probability)
        has_text = has_text or bool(text.strip())
        cursor = completer.after(context)


def _chance_of_space(completer: Completer, context: str) -> float:
    """The probability that a space follows `context`, or 0 if the model cannot say.

    A textbook model has no spaces, and after most marks a word model cannot tell.
    """
    if not completer.predictor.writes_spaces or not ends_in_word(context.removesuffix(",")):
        return 0.0
    if any(map(is_unspaced, context[-LONGEST_WORD:].split()[-1])):  # a Latin word within Chinese
        return 0.0
    starts = completer.predictor.starts(context, " ", completer.reply_to)
    return min(search(starts, as_typed(" "), Beam(1, effort=0)).mass, 1.0)


def _likeliest_piece(completer: Completer, cursor: Cursor, floor: float) -> tuple[str | None, float]:
    """The text that the likeliest piece adds to the typed letters, and its probability given those letters.

    The text is None at the end of the sentence, and if nothing fits.
    """
    words, mass = search(cursor.starts, as_typed(cursor.typed), Beam(1, floor=floor))
    pieces: dict[str | None, float] = defaultdict(float)
    for word in words:
        if completer.offers(cursor, word):
            added = first_piece(word.text)[len(cursor.typed) :] if word.text else None
            pieces[added] += word.probability
    if not pieces or not mass:
        return None, 0.0
    best = max(pieces, key=pieces.__getitem__)
    return best, min(pieces[best] / mass, 1.0)
