"""From a model's probability of ghost text to the chance that it is right when a typist sees it.

The two differ, above all because a right offer is taken and goes, while a wrong one is seen at key after key. The
weights are a logistic regression's, which `python -m benchmarks.ghost fit` makes from messages that no figure uses.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nextword.text.scripts import is_unspaced

_SUREST = 0.9995  # so that a share has odds


class Piece(NamedTuple):
    """Of ghost text."""

    text: str
    share: float  # its probability among all that fit the typed letters
    typed: str  # of the first piece, with its spaces
    then_space: float = 0.0  # the probability that a space follows it, where that was worth finding


def text_of(pieces: Sequence[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def _log_odds(share: float) -> float:
    share = min(max(share, 1 - _SUREST), _SUREST)
    return math.log(share / (1 - share))


def features_of(pieces: Sequence[Piece]) -> list[float]:
    """Of an opening: the fewest pieces that can be shown."""
    typed, text = pieces[0].typed, text_of(pieces)
    odds, letters = _log_odds(math.prod(piece.share for piece in pieces)), len(typed.lstrip())
    is_after_space, finishes_nothing = bool(typed) and not letters, not pieces[0].text
    stage = [is_after_space, letters == 1, letters == 2, letters > 2, finishes_nothing]
    return [1, odds, odds * (letters > 0), odds * is_after_space, *stage, math.log(len(text)), is_unspaced(text[-1])]


class Calibration(NamedTuple):
    """Of the opening. A further piece is right about as often as the model says."""

    weights: Sequence[float] = ()  # without any, a chance is the model's own probability
    # A further piece needs the probability confidence ^ this: if right it saves one Tab, and if wrong it spoils the
    # phrase. The second is for a word that was begun, whose typist may have passed this phrase over already.
    strictness: tuple[float, float] = (1.0, 1.0)

    def chance(self, opening: Sequence[Piece]) -> float:
        if not self.weights:
            return math.prod(piece.share for piece in opening)
        pairs = zip(self.weights, features_of(opening), strict=True)
        return 1 / (1 + math.exp(-sum(weight * feature for weight, feature in pairs)))


CALIBRATIONS = {
    "textbook": Calibration(),  # its numbers are checked by hand
    "general": Calibration((0.0, 0.85, -0.5, -0.13, 0.16, 0.6, 0.43, 0.35, -0.29, -0.27, -0.1), (0.6, 0.07)),
    "pretrained": Calibration((0.02, 0.59, -0.06, 0.28, 0.09, 0.38, -0.02, -0.07, -0.08, 0.02, 0.0), (0.2, 0.07)),
}
