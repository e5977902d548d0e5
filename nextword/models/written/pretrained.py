"""`base=pretrained`: a transformer's probabilities for tokens as they are written.

Let Q(text) be the probability of the text's subwords, times the chance that its last token ends there. A token's
probability is Q(text with it) ÷ Q(text before it), so a text's tokens multiply to the probability of the text.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
import xxhash

from nextword.models.formula import part_working
from nextword.models.general.words import Words
from nextword.models.scorers.contract import Start
from nextword.models.spelling import spelling_bits, spelling_working
from nextword.models.transformer.contract import Ids, Prompt
from nextword.models.transformer.datastore import Datastore
from nextword.models.transformer.scorer import State, SubwordScorer
from nextword.models.transformer.subwords import Conditions, Subwords, subwords_of
from nextword.models.transformer.window import TO_SCORE, TO_TYPE, window, window_of_reply
from nextword.models.written.contract import Forecast, Scores, Target, TextModel
from nextword.models.written.examples import encoded, heading, in_a_row
from nextword.results import Term, Weights, Working
from nextword.system.scope import ScopedCache
from nextword.text.messages import Writing
from nextword.text.pieces import ends_in_word
from nextword.text.scripts import is_unspaced
from nextword.text.sentences import ends_in_stop
from nextword.text.tokenizer import SPACE

PRETRAINED = "pretrained"
_AT_A_TIME = 32  # targets, and then answers of the transformer, which take 200 kB each
_CACHED_TARGETS = 5_000  # of drafts that are scored as they grow
_LONGEST_TOKEN = 400  # characters; a longer one is no language, and is spelled out without the transformer
_SURE = 0.3  # the top subword's probability at which the gate's feature for it is 0
_DROPPED = 0.2  # of the longest prompt, at a time
_TINY = 1e-45  # the least that float32 holds


class _Factor(NamedTuple):
    """The probability that the subword after `ids` is one of `subwords`: a range, or a mask."""

    ids: Ids
    subwords: slice | np.ndarray
    text: bytes = b""


class _Ratio(NamedTuple):
    """Q with the token, and Q before it, without the factors that they share."""

    numerator: list[_Factor]
    denominator: list[_Factor]
    context: Ids


class _RatioValues(NamedTuple):
    """The values of a `_Ratio`'s factors, and the gate's features for its context."""

    numerator: list[float]
    denominator: list[float]
    features: np.ndarray

    @property
    def log(self) -> float:
        """log₂ of the ratio, at most 0: a token can change how the subwords before it are cut, and so raise Q."""
        return min(sum(map(math.log2, self.numerator)) - sum(map(math.log2, self.denominator)), 0)


class Pretrained(TextModel):
    feature_count = 4

    def __init__(
        self,
        weights: Weights,
        words: Words,
        examples: Sequence[Writing] = (),
        owner: str = "",
        datastore: Datastore | None = None,
    ) -> None:
        """`examples` are the prompt, read before every text. Only prompts of one `owner` share a KV cache."""
        self.weights = weights
        self.words = words
        self.examples = examples
        self.owner = owner
        self.datastore = datastore
        self._cache: ScopedCache[_RatioValues] = ScopedCache(_CACHED_TARGETS)

    def answering(self, reply_to: str) -> "Pretrained":
        if not reply_to:
            return self
        other = Pretrained(self.weights, self.words, self.examples, self.owner, self.datastore)
        other._conditions = self._conditions
        other._opening = self._opening + self._subwords.encode([heading(window_of_reply(reply_to))])[0]
        return other

    @cached_property
    def _subwords(self) -> Subwords:
        return subwords_of(self.weights)

    @cached_property
    def _scorer(self) -> SubwordScorer:
        return SubwordScorer(self._subwords, self._conditions, self.words.chance_of_end)

    @cached_property
    def _prompt_ids(self) -> Ids:
        """The start token and the examples.

        If they are too long, the oldest are dropped in large steps, since each change of start means reading them
        again.
        """
        subwords = self._subwords
        ids = in_a_row(encoded(subwords, self.examples))
        longest = subwords.transformer.longest_prompt()
        step = max(int(longest * _DROPPED), 1)
        excess = max(len(ids) - longest, 0)
        dropped = math.ceil(excess / step) * step
        return subwords.start + ids[dropped:]

    @cached_property
    def _conditions(self) -> Conditions:
        return Conditions(Prompt.of(self.owner, self._prompt_ids[:-1]), self.datastore)

    @cached_property
    def _opening(self) -> Ids:
        """What every sequence starts with, so that none is empty."""
        return self._prompt_ids[-1:]

    def unread(self) -> int:
        """How many subwords of the prompt are still unread. The transformer starts on them in the background."""
        return self._subwords.transformer.read_ahead(self._conditions.prompt)

    # The next word

    def _encode(self, texts: Sequence[str]) -> list[Ids]:
        return [self._opening + ids for ids in self._subwords.encode(texts)]

    def _after(self, sequences: Sequence[Ids]) -> list[np.ndarray]:
        return self._subwords.after(sequences, self._conditions)

    def forecast(self, context: str, typed: str) -> Forecast:
        context = window(context, TO_TYPE)
        ids, with_typed = self._encode([context, context + typed])
        if not typed and is_unspaced(context[-1:]):
            return self._within_unspaced(context, ids)
        # The typed word's first subwords will be asked for next, so they go along.
        ahead = [with_typed[:end] for end in range(len(ids) + 1, len(with_typed))] if self._scorer.thresholds else []
        row = self._after([ids, *ahead])[0]
        start = Start(self._scorer, State(ids, ends_in_word(context)))
        return Forecast([start], _features(context, row))

    def _within_unspaced(self, context: str, ids: Ids) -> Forecast:
        """Token healing. No space says that the last subword is finished: 喜 may be the start of 喜欢.

        So one start goes on after that subword, and another replaces it with a longer one.
        """
        subwords = self._subwords
        earlier, row = self._after([ids[:-1], ids])
        rank = int(subwords.ranks[ids[-1]])
        last = subwords.texts[rank]
        total = _mass(earlier, subwords.starting_with(last))
        starts = [
            Start(self._scorer, State(ids), max(float(earlier[rank]), _TINY) / total),
            Start(self._scorer, State(ids[:-1], healed=last), 1 / total, last.decode(errors="ignore")),
        ]
        return Forecast(starts, _features(context, row))

    def prepare(self, contexts: Sequence[str]) -> None:
        self._after(self._encode([window(context, TO_TYPE) for context in contexts]))

    def estimates(self, contexts: Sequence[str], tokens: Sequence[str]) -> np.ndarray:
        """[contexts, tokens]: a rough probability of each token, from its first subword, with no further pass."""
        subwords = self._subwords
        firsts = subwords.ranks[[ids[0] if ids else 0 for ids in subwords.encode(tokens)]]
        begun = [subwords.texts[rank].decode(errors="ignore").strip() for rank in firsts.tolist()]
        shares = [self.words.share_among(token.strip(), start) for token, start in zip(tokens, begun, strict=True)]
        rows = self._after(self._encode([window(context, TO_SCORE) for context in contexts]))
        return np.array([row[firsts] for row in rows], np.float64) * shares

    # Finished text

    def score(self, targets: Sequence[Target]) -> Scores:
        evaluated = []
        for first in range(0, len(targets), _AT_A_TIME):
            evaluated += self._evaluate_cached(targets[first : first + _AT_A_TIME])
        logs = [
            each.log if len(target.written) <= _LONGEST_TOKEN else -spelling_bits(target.written)
            for target, each in zip(targets, evaluated, strict=True)
        ]
        features = np.array([each.features for each in evaluated]).reshape(-1, self.feature_count)
        return Scores(np.array(logs, np.float64), features, np.ones(len(targets)), np.zeros(len(targets)))

    def _evaluate_cached(self, targets: Sequence[Target]) -> list[_RatioValues]:
        targets = [target._replace(context=window(target.context, TO_SCORE)) for target in targets]
        keys = list(map(_key, targets))
        cached = zip(keys, map(self._cache.get, keys), strict=True)
        known = {key: evaluated for key, evaluated in cached if evaluated}
        new = {key: target for key, target in zip(keys, targets, strict=True) if key not in known}
        for key, evaluated in zip(new, self._evaluate(list(new.values())), strict=True):
            known[key] = self._cache.put(key, evaluated)
        return [known[key] for key in keys]

    def _ratios(self, targets: list[Target]) -> list[_Ratio]:
        tokens = [target.written if len(target.written) <= _LONGEST_TOKEN else "" for target in targets]
        contexts = [target.context for target in targets]
        both = self._encode([*contexts, *map(str.__add__, contexts, tokens)])
        ratios = []
        for target, token, before, after in zip(targets, tokens, both, both[len(targets) :], strict=False):
            shared = len(commonprefix([before, after]))
            if _ends_in_mark(target.context):  # whose last factor is not that of its subword alone
                shared = min(shared, len(before) - 1)
            numerator = self._factors(target.context + token, after, shared, not token)
            denominator = self._factors(target.context, before, shared, target.opens_sentence) if target.context else []
            ratios.append(_Ratio(numerator, denominator, before))
        return ratios

    def _factors(self, text: str, ids: Ids, first: int, ends_sentence: bool) -> list[_Factor]:
        """The factors of Q(text), from subword `first` on. The last is the chance that the token ends."""
        subwords = self._subwords
        factors = []
        for at in range(first, len(ids)):
            rank = int(subwords.ranks[ids[at]])
            factors.append(_Factor(ids[:at], slice(rank, rank + 1), subwords.texts[rank]))
        if ends_sentence:
            masks = subwords.masks
            after_stop = masks.after_wide_stop if any(map(is_unspaced, text[-2:])) else masks.after_stop
            return [*factors, _Factor(ids, after_stop if ends_in_stop(text) else masks.after_line)]
        if ends_in_word(text):
            return [*factors, _Factor(ids, subwords.masks.after_word)]
        # A mark may be the start of a longer subword, as “)” is of “).”, and has no end of its own to pay for.
        if factors:
            last = factors.pop()
            factors.append(last._replace(subwords=subwords.starting_with(last.text)))
        return factors

    def _evaluate(self, targets: list[Target]) -> list[_RatioValues]:
        """Each answer of the transformer is used up as it comes, so that few are held at once."""
        ratios = self._ratios(targets) if targets else []
        factors: dict[Ids, list[_Factor]] = defaultdict(list)
        contexts = {ratio.context: target.context for target, ratio in zip(targets, ratios, strict=True)}
        for ratio in ratios:
            factors.setdefault(ratio.context, [])
            for factor in ratio.numerator + ratio.denominator:
                factors[factor.ids].append(factor)
        values: dict[int, float] = {}  # by id(factor), since a mask cannot be hashed
        features = {}
        sequences = list(factors)
        for first in range(0, len(sequences), _AT_A_TIME):
            batch = sequences[first : first + _AT_A_TIME]
            for ids, row in zip(batch, self._after(batch), strict=True):
                values |= {id(factor): _mass(row, factor.subwords) for factor in factors[ids]}
                if ids in contexts:
                    features[ids] = _features(contexts[ids], row)
        return [
            _RatioValues(
                [values[id(each)] for each in numerator], [values[id(each)] for each in denominator], features[context]
            )
            for numerator, denominator, context in ratios
        ]

    def explain(self, target: Target) -> Working:
        if len(target.written) > _LONGEST_TOKEN:
            return Working(steps=[spelling_working(target.written)])
        [evaluated] = self._evaluate_cached([target])
        [ratio] = self._ratios([target._replace(context=window(target.context, TO_SCORE))])
        factors = list(zip(ratio.numerator, evaluated.numerator, strict=True))
        terms = [Term(_label(factor.text), [value]) for factor, value in factors if factor.text]
        values = {
            "subwords": math.prod(term.factors[0] for term in terms),
            "end": math.prod(value for factor, value in factors if not factor.text),
            "before": math.prod(evaluated.denominator),
        }
        formula = "subwords * end / before" if evaluated.log else "1"
        return Working(steps=[part_working(PRETRAINED, formula, values, terms=terms)])


def _key(target: Target) -> bytes:
    return xxhash.xxh3_128_digest(ascii((target.context, target.written, target.opens_sentence)).encode())


def _ends_in_mark(text: str) -> bool:
    return bool(text) and not ends_in_word(text)


def _mass(row: np.ndarray, subwords: slice | np.ndarray) -> float:
    return max(float(row[subwords].sum() if isinstance(subwords, slice) else row @ subwords), _TINY)


def _label(subword: bytes) -> str:
    return subword.decode(errors="backslashreplace").replace(" ", SPACE).replace("\n", "↵")


def _features(context: str, row: np.ndarray) -> np.ndarray:
    """The gate's features: the top probability, the collision entropy, whether a sentence starts, the length."""
    opens = not context or context.endswith("\n") or ends_in_stop(context)
    length = math.log1p(min(len(context), TO_TYPE)) / 3 - 1.5
    return np.array([float(row.max()) / _SURE - 1, math.log(float(row @ row)) / 2 + 1, opens, length])
