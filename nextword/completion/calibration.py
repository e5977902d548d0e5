"""From a model's probability of ghost text to the chance that it is right when a typist sees it.

The two differ, above all because a right offer is taken and goes, while a wrong one is seen at key after key. The
weights are a logistic regression's, which `python -m benchmarks.ghost fit` makes from messages that no figure uses.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nextword.text.scripts import is_unspaced, is_word

_SUREST = 0.9995  # so that a share has odds


class Piece(NamedTuple):
    """Of ghost text."""

    text: str
    share: float  # its probability among all that fit the typed letters
    typed: str  # of the first piece, with its spaces


def _log_odds(share: float) -> float:
    share = min(max(share, 1 - _SUREST), _SUREST)
    return math.log(share / (1 - share))


def opening_features(pieces: Sequence[Piece]) -> list[float]:
    """Of the fewest pieces that can be shown."""
    typed, text = pieces[0].typed, "".join(piece.text for piece in pieces)
    odds, letters = _log_odds(math.prod(piece.share for piece in pieces)), len(typed.lstrip())
    is_after_space, finishes_nothing = bool(typed) and not letters, not pieces[0].text
    stage = [is_after_space, letters == 1, letters == 2, letters > 2, finishes_nothing]
    return [1, odds, odds * (letters > 0), odds * is_after_space, *stage, math.log(len(text)), is_unspaced(text[-1])]


def further_features(piece: Piece) -> list[float]:
    odds, was_begun = _log_odds(piece.share), bool(piece.typed.strip())
    return [1, odds, odds * was_begun, was_begun, not is_word(piece.text), is_unspaced(piece.text[-1:])]


class Calibration(NamedTuple):
    """Without weights, a chance is the model's own probability."""

    opening: Sequence[float] = ()
    further: Sequence[float] = ()
    # A further piece needs the chance confidence ^ this: if right it saves one Tab, and if wrong it spoils the phrase.
    strictness: float = 1.0

    def of_opening(self, pieces: Sequence[Piece]) -> float:
        if not self.opening:
            return math.prod(piece.share for piece in pieces)
        return _logistic(self.opening, opening_features(pieces))

    def of_further(self, piece: Piece) -> float:
        return _logistic(self.further, further_features(piece)) if self.further else piece.share


def _logistic(weights: Sequence[float], features: Sequence[float]) -> float:
    return 1 / (1 + math.exp(-sum(weight * feature for weight, feature in zip(weights, features, strict=True))))


CALIBRATIONS = {
    "textbook": Calibration(),  # its numbers are checked by hand
    "general": Calibration(
        opening=(-0.03, 0.91, -0.47, -0.35, 0.19, 0.62, 0.38, 0.27, 0.09, -0.3, -0.08),
        further=(0.52, 0.64, -0.34, 0.11, -0.97, 0.11),
        strictness=0.4,
    ),
    "pretrained": Calibration(
        opening=(0.03, 0.56, 0.17, 0.03, -0.07, 0.31, 0.0, -0.06, 0.22, -0.01, 0.0),
        further=(1.64, 0.15, 0.12, -0.51, -0.42, 0.0),
        strictness=0.2,
    ),
}
