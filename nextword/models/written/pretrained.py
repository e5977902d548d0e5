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
from nextword.models.written.contract import Forecast, Place, Scores, TextModel
from nextword.models.written.examples import encoded, heading, in_a_row
from nextword.results import Term, Weights, Working
from nextword.system.scope import ScopedCache
from nextword.text.messages import Writing
from nextword.text.pieces import ends_in_word
from nextword.text.scripts import is_unspaced
from nextword.text.sentences import ends_in_stop
from nextword.text.tokenizer import SPACE

PRETRAINED = "pretrained"
_AT_A_TIME = 32  # places, and then answers of the transformer, which take 200 kB each
_REMEMBERED = 5_000  # places, of drafts that are scored as they grow
_LONGEST_TOKEN = 400  # characters; a longer one is no language, and is spelled out without the transformer
_SURE = 0.3  # the probability of a subword that a gate is told of as middling
_DROPPED = 0.2  # of the longest prompt, at a time
_TINY = 1e-45  # the least that float32 holds


class _Factor(NamedTuple):
    """The probability that the subword after `ids` is one of `subwords`: a range, or a mask."""

    ids: Ids
    subwords: slice | np.ndarray
    text: bytes = b""


class _Ratio(NamedTuple):
    """Q with the token, and Q before it, without the factors that they share."""

    above: list[_Factor]
    below: list[_Factor]
    context: Ids


class _Worked(NamedTuple):
    above: list[float]
    below: list[float]
    features: np.ndarray

    @property
    def log(self) -> float:
        """A token can change how the subwords before it are cut, and so, very seldom, raise Q."""
        return min(sum(map(math.log2, self.above)) - sum(map(math.log2, self.below)), 0)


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
        """It reads `examples` before every text. Only the prompts of one `owner` save one another work."""
        self.weights, self.words, self.examples = weights, words, examples
        self.owner, self.datastore = owner, datastore
        self._worked: ScopedCache[_Worked] = ScopedCache(_REMEMBERED)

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
    def _before(self) -> Ids:
        """The start token and the examples. Too many lose their first a good part at a time, so that few re-read."""
        subwords = self._subwords
        ids = in_a_row(encoded(subwords, self.examples))
        longest = subwords.transformer.longest_prompt()
        step = max(int(longest * _DROPPED), 1)
        return subwords.start + ids[math.ceil(max(len(ids) - longest, 0) / step) * step :]

    @cached_property
    def _conditions(self) -> Conditions:
        return Conditions(Prompt.of(self.owner, self._before[:-1]), self.datastore)

    @cached_property
    def _opening(self) -> Ids:
        """What every sequence starts with, so that none is empty."""
        return self._before[-1:]

    def unread(self) -> int:
        """Subwords of the examples. The transformer starts on them now, and nobody need wait for that."""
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
        """No space says that the last subword is finished: 喜 may be the start of 喜欢. So both ways are weighed."""
        subwords = self._subwords
        earlier, row = self._after([ids[:-1], ids])
        place = int(subwords.places[ids[-1]])
        last = subwords.texts[place]
        total = _mass(earlier, subwords.starting_with(last))
        starts = [
            Start(self._scorer, State(ids), max(float(earlier[place]), _TINY) / total),
            Start(self._scorer, State(ids[:-1], healed=last), 1 / total, last.decode(errors="ignore")),
        ]
        return Forecast(starts, _features(context, row))

    def prepare(self, contexts: Sequence[str]) -> None:
        self._after(self._encode([window(context, TO_TYPE) for context in contexts]))

    def estimates(self, contexts: Sequence[str], tokens: Sequence[str]) -> np.ndarray:
        """[contexts, tokens]: a rough probability of each token, from its first subword, with no further pass."""
        subwords = self._subwords
        firsts = subwords.places[[ids[0] if ids else 0 for ids in subwords.encode(tokens)]]
        begun = [subwords.texts[place].decode(errors="ignore").strip() for place in firsts.tolist()]
        shares = [self.words.share_among(token.strip(), start) for token, start in zip(tokens, begun, strict=True)]
        rows = self._after(self._encode([window(context, TO_SCORE) for context in contexts]))
        return np.array([row[firsts] for row in rows], np.float64) * shares

    # Finished text

    def score(self, places: Sequence[Place]) -> Scores:
        worked = [each for at in range(0, len(places), _AT_A_TIME) for each in self._work(places[at : at + _AT_A_TIME])]
        logs = [
            each.log if len(place.written) <= _LONGEST_TOKEN else -spelling_bits(place.written)
            for place, each in zip(places, worked, strict=True)
        ]
        features = np.array([each.features for each in worked]).reshape(-1, self.feature_count)
        return Scores(np.array(logs, np.float64), features, np.ones(len(places)), np.zeros(len(places)))

    def _work(self, places: Sequence[Place]) -> list[_Worked]:
        places = [place._replace(context=window(place.context, TO_SCORE)) for place in places]
        keys = list(map(_key, places))
        known = {key: worked for key in keys if (worked := self._worked.get(key))}
        new = {key: place for key, place in zip(keys, places, strict=True) if key not in known}
        for key, worked in zip(new, self._evaluate(list(new.values())), strict=True):
            known[key] = self._worked.put(key, worked)
        return [known[key] for key in keys]

    def _ratios(self, places: list[Place]) -> list[_Ratio]:
        tokens = [place.written if len(place.written) <= _LONGEST_TOKEN else "" for place in places]
        contexts = [place.context for place in places]
        both = self._encode([*contexts, *map(str.__add__, contexts, tokens)])
        ratios = []
        for place, token, before, after in zip(places, tokens, both, both[len(places) :], strict=False):
            shared = len(commonprefix([before, after]))
            if _ends_in_mark(place.context):  # whose last factor is not that of its subword alone
                shared = min(shared, len(before) - 1)
            above = self._factors(place.context + token, after, shared, not token)
            below = self._factors(place.context, before, shared, place.opens_sentence) if place.context else []
            ratios.append(_Ratio(above, below, before))
        return ratios

    def _factors(self, text: str, ids: Ids, first: int, ends_sentence: bool) -> list[_Factor]:
        """Those of Q(text), from subword `first` on. The last is the chance that the token ends."""
        subwords, factors = self._subwords, []
        for at in range(first, len(ids)):
            place = int(subwords.places[ids[at]])
            factors.append(_Factor(ids[:at], slice(place, place + 1), subwords.texts[place]))
        if ends_sentence:
            masks = subwords.masks
            after_stop = masks.after_wide_stop if any(map(is_unspaced, text[-2:])) else masks.after_stop
            return [*factors, _Factor(ids, after_stop if ends_in_stop(text) else masks.after_line)]
        if ends_in_word(text):
            return [*factors, _Factor(ids, subwords.masks.after_word)]
        # A mark may be the start of a longer subword, as “)” is of “).”, and has no end of its own to pay for.
        return [*factors[:-1], *(last._replace(subwords=subwords.starting_with(last.text)) for last in factors[-1:])]

    def _evaluate(self, places: list[Place]) -> list[_Worked]:
        """Each answer of the transformer is used up as it comes, so that few are held at once."""
        ratios = self._ratios(places) if places else []
        factors: dict[Ids, list[_Factor]] = defaultdict(list)
        contexts = {ratio.context: place.context for place, ratio in zip(places, ratios, strict=True)}
        for ratio in ratios:
            factors.setdefault(ratio.context, [])
            for factor in ratio.above + ratio.below:
                factors[factor.ids].append(factor)
        values: dict[int, float] = {}
        features, sequences = {}, list(factors)
        for first in range(0, len(sequences), _AT_A_TIME):
            some = sequences[first : first + _AT_A_TIME]
            for ids, row in zip(some, self._after(some), strict=True):
                values |= {id(factor): _mass(row, factor.subwords) for factor in factors[ids]}
                if ids in contexts:
                    features[ids] = _features(contexts[ids], row)
        return [
            _Worked([values[id(each)] for each in above], [values[id(each)] for each in below], features[context])
            for above, below, context in ratios
        ]

    def explain(self, place: Place) -> Working:
        if len(place.written) > _LONGEST_TOKEN:
            return Working(steps=[spelling_working(place.written)])
        [worked] = self._work([place])
        [ratio] = self._ratios([place._replace(context=window(place.context, TO_SCORE))])
        factors = list(zip(ratio.above, worked.above, strict=True))
        terms = [Term(_label(factor.text), [value]) for factor, value in factors if factor.text]
        values = {
            "subwords": math.prod(term.factors[0] for term in terms),
            "end": math.prod(value for factor, value in factors if not factor.text),
            "before": math.prod(worked.below),
        }
        formula = "subwords * end / before" if worked.log else "1"
        return Working(steps=[part_working(PRETRAINED, formula, values, terms=terms)])


def _key(place: Place) -> bytes:
    return xxhash.xxh3_128_digest(ascii((place.context, place.written, place.opens_sentence)).encode())


def _ends_in_mark(text: str) -> bool:
    return bool(text) and not ends_in_word(text)


def _mass(row: np.ndarray, subwords: slice | np.ndarray) -> float:
    return max(float(row[subwords].sum() if isinstance(subwords, slice) else row @ subwords), _TINY)


def _label(subword: bytes) -> str:
    return subword.decode(errors="backslashreplace").replace(" ", SPACE).replace("\n", "↵")


def _features(context: str, row: np.ndarray) -> np.ndarray:
    """How sure the transformer is, in two ways; whether a sentence starts; and how much it has read."""
    opens = not context or context.endswith("\n") or ends_in_stop(context)
    length = math.log1p(min(len(context), TO_TYPE)) / 3 - 1.5
    return np.array([float(row.max()) / _SURE - 1, math.log(float(row @ row)) / 2 + 1, opens, length])
