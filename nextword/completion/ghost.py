"""Ghost text: the longest run of pieces that is likely enough to be right. It only ever adds to what was typed."""

from collections import defaultdict
from typing import NamedTuple

from nextword.completion.draft import Cursor
from nextword.decoding.constraints import as_typed
from nextword.decoding.search import search
from nextword.decoding.strategies import Beam
from nextword.scoring.predictor import Caution, Predictor
from nextword.text.pieces import first_piece, has_emoji
from nextword.text.scripts import is_word

_LONGEST = 80  # pieces
_LONGEST_UNSURE = 8  # pieces; each later one must be likelier than not, whatever the confidence
_THOROUGH = 8  # pieces; a typist would wait too long for a transformer to go further, so the stand-in does
_SHORT = 2  # characters
_SURE = 0.97  # a later piece that is so likely is taken at its word
_SURE_MARK = 0.9  # a mark at the end saves one key and risks the whole phrase
# Wrong offers are shown at key after key, and right ones are taken, so the later an offer, the less often it is right.
# The odds fall by this for each letter after the first.
_EACH_LETTER, _MOST_LETTERS = 0.72, 5


class Ghost(NamedTuple):
    phrase: str = ""
    chance: float | None = None


def ghost_text(predictor: Predictor, cursor: Cursor, confidence: float) -> Ghost:
    caution = predictor.caution
    phrase, chance, offer, power = "", 1.0, Ghost(), 1.0
    for count in range(_LONGEST):
        rest, share = _likeliest_piece(predictor, cursor, confidence)
        if rest is None or ("\n" in rest and phrase.strip()) or (count >= _LONGEST_UNSURE and share < 0.5):
            break
        if not count:
            letters = min(len(cursor.typed.lstrip()), _MOST_LETTERS)
            chance = _first_chance(caution, share, letters, rest)
            power = caution.later_power + (caution.power_a_letter * letters if rest else 0)
        else:
            chance *= share if share > _SURE else share**power
        if chance < confidence:
            break
        phrase += rest
        if _can_end(phrase, rest, share):
            offer = Ghost(phrase, chance)
        context = cursor.context + cursor.typed + rest
        source = predictor if count + 1 < _THOROUGH else predictor.stand_in
        cursor = Cursor(context, "", source.starts(context, ""))
    return offer


def _first_chance(caution: Caution, share: float, letters: int, rest: str) -> float:
    factor = _EACH_LETTER ** (letters - 1) if letters else caution.unbegun_odds
    if len(rest) <= _SHORT:
        factor *= caution.short_odds
    return share * factor / (share * factor + 1 - share)


def _can_end(phrase: str, last: str, share: float) -> bool:
    saves_a_key = len(phrase) > 1 or not phrase.isascii()
    is_doubtful_mark = not is_word(last) and not has_emoji(last) and share < _SURE_MARK
    return saves_a_key and bool(last.strip()) and not is_doubtful_mark


def _likeliest_piece(predictor: Predictor, cursor: Cursor, confidence: float) -> tuple[str | None, float]:
    """What it adds to the typed letters, or None for the end of the sentence; and its share among all that fit."""
    words, mass = search(cursor.starts, as_typed(cursor.typed), Beam(1, floor=confidence / 4))
    pieces: dict[str | None, float] = defaultdict(float)
    for word in words:
        if predictor.offers(word.path.start.pending + word.text):
            pieces[first_piece(word.text)[len(cursor.typed) :] if word.text else None] += word.probability
    if not pieces or not mass:
        return None, 0.0
    best = max(pieces, key=pieces.__getitem__)
    return best, min(pieces[best] / mass, 1.0)
