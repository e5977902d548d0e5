"""The words of a short text, whatever comes before them: a name in the message that is being answered, for example."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

import numpy as np

from nextword.models.general.words import Words
from nextword.models.scorers.contract import Continuations, Scorer, Start, Step
from nextword.models.written.contract import Forecast, Scores, Target, TextModel
from nextword.results import Working
from nextword.text.pieces import GAP, ends_in_word, split_gap
from nextword.text.scripts import is_word

_RAREST = 1e-6  # the frequency of a word that the language's list lacks
_LAST_CODE_POINT = "\U0010ffff"


class Mentions(TextModel, Scorer):
    """A unigram model of one text. Rare words weigh more, since the other parts know the common ones."""

    def __init__(self, text: str, words: Words) -> None:
        types, ids = words.vocabulary.tokenizer.tokenize(text)
        counts = Counter(map(types.__getitem__, ids[ids != 0].tolist()))
        self.count = counts.total()
        mentioned = (each for each in counts if is_word(each) and GAP not in each)
        self._written = sorted(mentioned, key=str.lower)
        self._folded = list(map(str.lower, self._written))
        listed = np.array(words.vocabulary.lookup(self._written), np.intp)
        frequencies = words.frequencies[listed] * (listed != words.vocabulary.unk) + _RAREST
        weights = np.array([counts[each] for each in self._written]) / np.sqrt(frequencies)
        self._shares = weights / (weights.sum() or 1)
        self._by_word = dict(zip(self._written, self._shares.tolist(), strict=True))

    def forecast(self, context: str, typed: str) -> Forecast:
        gap = split_gap(typed)[0] if typed else " " * ends_in_word(context)
        return Forecast([Start(self, gap)], np.empty(0), float(bool(self._written)))

    def continuations(self, states: Sequence[str], prefixes: Sequence[str]) -> list[Continuations]:
        return [self._starting_with(prefix.lstrip()) for prefix in prefixes]

    def _starting_with(self, letters: str) -> Continuations:
        """A small letter may stand for a capital, but a typed capital stays."""
        start = bisect_left(self._folded, letters.lower())
        end = bisect_left(self._folded, letters.lower() + _LAST_CODE_POINT)
        shares = self._shares[start:end]
        if letters != letters.lower():
            shares = shares * [each.startswith(letters) for each in self._written[start:end]]
        return Continuations(range(start, end), shares, float(shares.sum()))

    def extend(self, state: str, token: int, prefix: str) -> Step:
        return Step(None, state + self._written[token])

    def score(self, targets: Sequence[Target]) -> Scores:
        with np.errstate(divide="ignore"):
            logs = np.log2([self._by_word.get(target.written.strip(), 0.0) for target in targets])
        prior_scale = np.full(len(targets), float(bool(self._written)))
        return Scores(logs, np.empty((len(targets), 0)), prior_scale, np.zeros(len(targets)))

    def explain(self, target: Target) -> Working:
        """Empty: this part serves only typing, which is not explained."""
        return Working()
