"""Perplexity, and what stands beside it."""

import math
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from nextword.models.base import Model, Passage
from nextword.models.spelling import spelling_bits_of_lines
from nextword.results import Figures, Row, Zero
from nextword.text.tokenizer import BOS, EOS, TokenizedText, Tokenizer

_LARGEST_EXPONENT = 300  # of 10, that a float holds


def log10(probabilities: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log10(probabilities)


def perplexities(log_sums: np.ndarray, counts: np.ndarray, normalised: bool) -> np.ndarray:
    """NaN where there is none."""
    with np.errstate(all="ignore"):
        exponents = -log_sums / counts
        return np.where((exponents < _LARGEST_EXPONENT) & normalised, 10**exponents, np.nan)


def listed(values: np.ndarray) -> list[float | None]:
    """None for what is infinite or undefined."""
    finite = np.isfinite(values)
    return values.tolist() if finite.all() else np.where(finite, values, None).tolist()  # type: ignore[call-overload]


def unknown_bits(tokenizer: Tokenizer, tokens: TokenizedText, known: np.ndarray) -> np.ndarray:
    """For each token, what spelling it out would cost if it is unknown; otherwise 0."""
    if known.all():
        return np.zeros(len(known), np.int32)
    bits = spelling_bits_of_lines(tokenizer.normalise("\n".join(tokens.types)))
    return bits.take(tokens.ids) * ~known


class Sums:
    """Of each of some stretches of a text, which start at `starts` and follow one another."""

    def __init__(
        self,
        logs: np.ndarray,
        known: np.ndarray,
        starts: np.ndarray,
        normalised: bool,
        uncounted: np.ndarray | None = None,
    ) -> None:
        self.starts, self.normalised = starts, normalised
        self.tokens = np.diff(starts, append=len(known))
        self._filled = self.tokens > 0
        self._comparable = normalised and uncounted is None
        if uncounted is not None:
            self.tokens -= self.of(uncounted.astype(np.int64)).astype(np.int64)
        unknown = np.flatnonzero(~known)
        self.known = self.tokens - np.diff(unknown.searchsorted(starts), append=len(unknown))
        self.total = self.of(logs)
        self.known_total = self.of(np.where(known, logs, 0)) if len(unknown) else self.total

    def of(self, values: np.ndarray) -> np.ndarray:
        """The sum of one value for each token. A stretch may be empty."""
        sums = np.zeros(len(self.starts), np.float64)
        filled = self._filled
        sums[filled] = np.add.reduceat(values, self.starts[filled])
        return sums

    def figures(self, which: np.ndarray | slice = slice(None)) -> list[np.ndarray]:
        """The first five fields of `Figures`, each for all the stretches."""
        total, tokens, known = self.total[which], self.tokens[which], self.known[which]
        perplexity = perplexities(total, tokens, self.normalised)
        perplexity_known = perplexities(self.known_total[which], known, self.normalised)
        return [perplexity, perplexity_known, total, tokens, tokens - known]

    def columns(self, which: np.ndarray | slice = slice(None)) -> list[list]:
        return list(map(listed, self.figures(which)))

    def bits(self, spelling: np.ndarray) -> np.ndarray:
        """What each stretch costs to write down: its tokens' surprise, and `spelling` for each token."""
        return np.where(self._comparable, self.of(spelling) - self.total * math.log2(10), np.nan)


def pooled(logs: np.ndarray, known: np.ndarray, normalised: bool, uncounted: np.ndarray | None) -> Figures:
    [first] = zip(*Sums(logs, known, np.zeros(1, np.intp), normalised, uncounted).columns(), strict=True)
    figures = Figures(*first)
    figures.measure = "probability" if normalised else "score"
    return figures


def combined(parts: Sequence[Figures | Row], normalised: bool) -> Figures:
    """Of several texts as one."""
    tokens = sum(part.token_count for part in parts)
    unknown = sum(part.unknown_count for part in parts)
    total = sum(-math.inf if part.log10 is None else part.log10 for part in parts)
    known = [(part.token_count - part.unknown_count, part.perplexity_known or math.inf) for part in parts]
    known_total = -sum(times * math.log10(perplexity) for times, perplexity in known if times)
    both = perplexities(np.array([total, known_total]), np.array([tokens, tokens - unknown]), normalised)
    perplexity, perplexity_known, log_sum = listed(np.append(both, total))
    measure = "probability" if normalised else "score"
    return Figures(perplexity, perplexity_known, log_sum, tokens, unknown, measure=measure)


def context_words(length: int, before: Sequence[str]) -> list[str]:
    """The last `length` tokens of the sentence that `before` ends in, with `<s>` if they reach its start."""
    sentence = [BOS, *reversed(list(takewhile(EOS.__ne__, reversed(before[-length:]))))]
    return sentence[-length:] if length else []


def zero_in(logs: np.ndarray, ids: np.ndarray, words: Sequence[str], context_length: int) -> Zero | None:
    """If any token has probability 0: how many do, and the first with its context."""
    zeros = np.flatnonzero(logs == -np.inf)
    if not len(zeros):
        return None
    *before, word = (words[token] for token in ids[max(zeros[0] - context_length, 0) : zeros[0] + 1])
    return Zero(len(zeros), [*context_words(context_length, before), word])


def perplexity_of(model: Model, stream: np.ndarray) -> Figures:
    vocabulary = model.vocabulary
    logs = log10(model.probabilities(Passage(stream)))
    figures = pooled(logs, stream != vocabulary.unk, model.normalised, vocabulary.uncounted(stream))
    figures.zero = zero_in(logs, stream, vocabulary.words, model.context_length)
    return figures
