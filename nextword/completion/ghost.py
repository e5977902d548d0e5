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
_THOROUGH = 8  # pieces; a typist would wait too long for a transformer to go further, so the stand-in does
_HOPELESS = 0.85  # of the confidence: calibration lifts no lower probability above it
_FLOORS_TO_SHOW = 3  # a piece is searched for down to a quarter of the confidence, and shown only well above that
_SURE_MARK = 0.9  # a mark at the end saves one key and risks the whole phrase
_SURE_SPACE = 0.9  # and so does a space


class Ghost(NamedTuple):
    phrase: str = ""
    chance: float | None = None


def ghost_text(completer: Completer, cursor: Cursor, confidence: float | None) -> Ghost:
    confidence = completer.predictor.confidence if confidence is None else confidence
    pieces = likeliest_pieces(completer, cursor, confidence / 4)
    return offer_of(pieces, CALIBRATIONS[completer.predictor.model.predictor], confidence)


def offer_of(pieces: Iterator[Piece], calibration: Calibration, confidence: float) -> Ghost:
    """It asks for no more pieces than it needs."""
    taken = opening_of(pieces, confidence * _HOPELESS)
    chance = calibration.chance(taken) if taken else -1
    if chance < confidence:
        return Ghost()
    offer = _offer(taken, chance, confidence)
    least = confidence ** calibration.strictness[bool(taken[0].typed.strip())]
    for piece in pieces:
        chance *= piece.share
        if chance < confidence or piece.share < max(least, 0.5 if len(taken) >= _LONGEST_UNSURE else 0):
            break
        taken.append(piece)
        if _can_end(taken):
            offer = _offer(taken, chance, confidence)
    return offer


def _offer(pieces: list[Piece], chance: float, confidence: float) -> Ghost:
    """With the space that is all but sure to follow, which saves one more key."""
    phrase, then_space = text_of(pieces), pieces[-1].then_space
    if then_space >= _SURE_SPACE and chance * then_space >= confidence:
        return Ghost(phrase + " ", chance * then_space)
    return Ghost(phrase, chance) if _saves_a_key(phrase) else Ghost()


def opening_of(pieces: Iterator[Piece], least: float) -> list[Piece]:
    """The fewest that can be shown. None, if their probability falls below `least` first."""
    taken, probability = [], 1.0
    for piece in islice(pieces, _LONGEST_UNSURE):
        taken.append(piece)
        probability *= piece.share
        if probability < least:
            break
        if _can_end(taken):
            return taken
    return []


def _saves_a_key(phrase: str) -> bool:
    return len(phrase) > 1 or not phrase.isascii()


def _can_end(pieces: list[Piece]) -> bool:
    last = pieces[-1]
    phrase = text_of(pieces) + " " * (last.then_space >= _SURE_SPACE)
    is_doubtful_mark = not is_word(last.text) and not has_emoji(last.text) and last.share < _SURE_MARK
    return _saves_a_key(phrase) and bool(last.text.strip()) and not is_doubtful_mark


def likeliest_pieces(completer: Completer, cursor: Cursor, floor: float) -> Iterator[Piece]:
    """One after another, to the end of the line. No piece with a share below `floor` is of interest."""
    typed, has_text = cursor.typed, False
    for place in range(_LONGEST):
        text, share = _likeliest(completer, cursor, floor)
        if text is None or ("\n" in text and has_text):
            return
        if place + 1 >= _THOROUGH or pace.current.get().rivals():
            completer = completer.stand_in
        context = cursor.context + cursor.typed + text
        may_be_shown = text.strip() and share >= _FLOORS_TO_SHOW * floor
        yield Piece(text, share, typed, _chance_of_space(completer, context) if may_be_shown else 0.0)
        has_text = has_text or bool(text.strip())
        cursor = completer.after(context)


def _chance_of_space(completer: Completer, context: str) -> float:
    """A textbook model has no spaces, and after most marks a word model cannot tell."""
    if not completer.predictor.writes_spaces or not ends_in_word(context.removesuffix(",")):
        return 0.0
    if any(map(is_unspaced, context[-LONGEST_WORD:].split()[-1])):  # a Latin word within Chinese
        return 0.0
    starts = completer.predictor.starts(context, " ", completer.reply_to)
    return min(search(starts, as_typed(" "), Beam(1, effort=0)).mass, 1.0)


def _likeliest(completer: Completer, cursor: Cursor, floor: float) -> tuple[str | None, float]:
    """What it adds to the typed letters, or None for the end of the sentence; and its share among all that fit."""
    words, mass = search(cursor.starts, as_typed(cursor.typed), Beam(1, floor=floor))
    pieces: dict[str | None, float] = defaultdict(float)
    for word in words:
        if completer.offers(cursor, word):
            pieces[first_piece(word.text)[len(cursor.typed) :] if word.text else None] += word.probability
    if not pieces or not mass:
        return None, 0.0
    best = max(pieces, key=pieces.__getitem__)
    return best, min(pieces[best] / mass, 1.0)
