"""From a model's probability of ghost text to the chance that it is right when a typist sees it.

The two differ, above all because a right offer is taken and goes, while a wrong one is seen at key after key. The
weights are a logistic regression's, which `python -m benchmarks.ghost fit` makes from messages that no figure uses.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nextword.text.scripts import is_unspaced

_MAX_PROBABILITY = 0.9995  # keeps the log-odds finite


class Piece(NamedTuple):
    """One word or mark of ghost text."""

    text: str
    probability: float  # given the context and the typed letters
    typed: str  # what was typed of the ghost text's first piece, with its spaces
    space_probability: float = 0.0  # the probability that a space follows it, where that was worth finding


def text_of(pieces: Sequence[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def _log_odds(probability: float) -> float:
    probability = min(max(probability, 1 - _MAX_PROBABILITY), _MAX_PROBABILITY)
    return math.log(probability / (1 - probability))


def features_of(pieces: Sequence[Piece]) -> list[float]:
    """The regression's features for an opening: the fewest pieces that can be shown as ghost text."""
    typed = pieces[0].typed
    text = text_of(pieces)
    log_odds = _log_odds(math.prod(piece.probability for piece in pieces))
    letters = len(typed.lstrip())
    is_after_space = bool(typed) and not letters
    finishes_nothing = not pieces[0].text  # the typed word is already whole
    stage = [is_after_space, letters == 1, letters == 2, letters > 2, finishes_nothing]
    slopes = [log_odds, log_odds * (letters > 0), log_odds * is_after_space]
    return [1, *slopes, *stage, math.log(len(text)), is_unspaced(text[-1])]


class Calibration(NamedTuple):
    """Calibrates the opening of ghost text. Later pieces are right about as often as the model says."""

    weights: Sequence[float] = ()  # without any, a chance is the model's own probability
    # A further piece needs the probability confidence ^ this: if right it saves one Tab, and if wrong it spoils the
    # phrase. The second is for a word that was begun, whose typist may have passed this phrase over already.
    strictness: tuple[float, float] = (1.0, 1.0)

    def chance(self, opening: Sequence[Piece]) -> float:
        if not self.weights:
            return math.prod(piece.probability for piece in opening)
        pairs = zip(self.weights, features_of(opening), strict=True)
        logit = sum(weight * feature for weight, feature in pairs)
        return 1 / (1 + math.exp(-logit))


CALIBRATIONS = {
    "textbook": Calibration(),  # its numbers are checked by hand
    "general": Calibration((0.0, 0.85, -0.5, -0.13, 0.16, 0.6, 0.43, 0.35, -0.29, -0.27, -0.1), (0.6, 0.07)),
    "pretrained": Calibration((0.02, 0.59, -0.06, 0.28, 0.09, 0.38, -0.02, -0.07, -0.08, 0.02, 0.0), (0.2, 0.07)),
}
