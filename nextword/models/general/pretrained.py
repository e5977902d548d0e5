"""`base=pretrained`: a transformer's distribution over words. It reads the text itself, with its case."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Self

import msgspec
import numpy as np
import xxhash

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.base import Model, Opinion, Passage, State, Stored
from nextword.models.formula import part_working
from nextword.models.general.spellings import SMALL, Spellings, spelt
from nextword.models.general.words import Words
from nextword.models.transformer import finding
from nextword.models.transformer.contract import Opening
from nextword.models.transformer.window import LONGEST, window
from nextword.results import BaseFacts, Facts, Term, Weights, Working
from nextword.system.container import require
from nextword.system.lru import LruCache
from nextword.text.scripts import is_unspaced
from nextword.text.spacing import separator
from nextword.text.tokenizer import SPACE

_STOPS = ".!?…。！？"
_CLOSERS = ")]'\"’”»」』）】》"
_LINE_END = re.compile(r" ?\n[\n ]*")
# The start of a document is most often a title. After this word, everyday sentences have a fifth less perplexity.
_LEAD_IN = {"en": "Yes. "}
_GOES_ON = 0.02  # after a stop, the share of what follows a space that is still the same sentence
_AT_A_TIME = 20  # places: the answer for each takes 200 kB
_CASE_DOUBT = 0.02  # people break the rules of capitals more often than the transformer expects
_SURE = 0.3  # the probability of a subword that a gate is told of as middling

_heard: LruCache[np.ndarray] = LruCache(128)  # for the keys of one word, of each of some dozen typists


class _State(NamedTuple):
    text: str  # with single spaces; a line break only after a sentence that has no stop
    last: int  # token


class _Subwords(NamedTuple):
    """With `ends`, the probability of `</s>`, they sum to 1."""

    probabilities: np.ndarray
    ends: float


class _Description(msgspec.Struct):
    weights: Weights
    language: str


def _has_stop(text: str) -> bool:
    return text[-20:].rstrip(_CLOSERS).endswith(tuple(_STOPS))


def _line_end(match: re.Match[str]) -> str:
    before = match.string[max(match.start() - 20, 0) : match.start()]
    return "\n" if not _has_stop(before) else "" if before[-1] > "\u2e80" else " "


class Pretrained(Model):
    kind = "pretrained"
    reach = LONGEST // 6  # tokens: more than its window has
    reads_text = knows_language = is_slow = True
    operations = 100_000_000
    signals = ("best subword", "agreement of the subwords", "starts a sentence", "length of the text")

    def __init__(self, words: Words, spellings: Spellings, weights: Weights) -> None:
        self.words, self.vocabulary, self.spellings, self.weights = words, words.vocabulary, spellings, weights
        self._scored: LruCache[tuple[float, np.ndarray]] = LruCache(
            5_000
        )  # places, of drafts that are scored as they grow

    def start(self) -> State:
        return _State("", self.vocabulary.eos)

    def advance(self, state: State, token: int, written: str = "") -> State:
        text, vocabulary = state.text, self.vocabulary
        if token == vocabulary.eos:
            return _State(text if not text or _has_stop(text) else text.rstrip("\n") + "\n", token)
        if not written:  # a corpus keeps only ids
            word = "X" if token == vocabulary.unk else vocabulary.shown(token, [state.last])
            written = separator(vocabulary.tokenizer, text, word) + word
        return _State((text + (written.lstrip() if text[-1:] in "\n" else written))[-LONGEST:], token)

    def recall(self, tokens: Sequence[int], text: str = "") -> State:
        lines = "\n".join(" ".join(line.split()) for line in text[-2 * LONGEST :].split("\n"))
        state = _State(
            _LINE_END.sub(_line_end, lines).strip()[-LONGEST:], tokens[-1] if tokens else self.vocabulary.eos
        )
        return self.advance(state, state.last) if state.last == self.vocabulary.eos else state

    # The next subword

    def _after(self, state: State) -> _Subwords:
        key = self.weights.digest, self._window(state)
        if (heard := _heard.get(key)) is None:
            heard = _heard.put(key, self._ask([key[1]])[0])
        return self._between_tokens(state, heard)

    def _after_each(self, states: Iterable[State]) -> Iterator[tuple[State, _Subwords]]:
        states = iter(states)
        while some := list(islice(states, _AT_A_TIME)):
            for state, heard in zip(some, self._ask(list(map(self._window, some))), strict=True):
                yield state, self._between_tokens(state, heard)

    def _window(self, state: State) -> str:
        return (_LEAD_IN.get(self.words.language, "") + window(state.text)).rstrip(" ")

    def _ask(self, windows: list[str]) -> np.ndarray:
        return finding.holding(self.weights).after(windows)

    def _between_tokens(self, state: State, heard: np.ndarray) -> _Subwords:
        """Given that a token has just ended. The transformer has no `</s>`: a space after a stop stands for it."""
        text, goes_on, ends = state.text, np.ones(len(Opening), np.float32), np.zeros(len(Opening), np.float32)
        goes_on[Opening.BREAK] = 0
        if state.last != self.vocabulary.eos:
            ends[Opening.BREAK] = 1
            if text[-1:].isalnum() and not is_unspaced(text[-1]):
                goes_on[Opening.GLUED] = 0
            elif _has_stop(text) and (
                self.vocabulary.tokenizer.mode == "space" or not self.vocabulary.offered[state.last]
            ):
                goes_on[Opening.SPACED], ends[Opening.SPACED] = _GOES_ON, 1 - _GOES_ON
        masses = self._by_opening @ heard + 1e-30
        total = masses @ (goes_on + ends)
        return _Subwords(heard * ((goes_on / total) @ self._by_opening), float(masses @ ends / total))

    @cached_property
    def _by_opening(self) -> np.ndarray:
        return (self.spellings.openings == np.arange(len(Opening))[:, None]).astype(np.float32)

    # The next word

    def _signals(self, state: State, subwords: _Subwords) -> np.ndarray:
        probabilities, ends = subwords
        best, agreement = max(probabilities.max(), ends), probabilities @ probabilities + ends * ends
        length = np.log1p(len(state.text)) / 3 - 1.5
        return np.array([best / _SURE - 1, np.log(agreement + 1e-9) / 2 + 1, state.last == self.vocabulary.eos, length])

    def _opinion(self, state: State, subwords: _Subwords) -> Opinion:
        probabilities = self.spellings.by_case(subwords.probabilities).sum(0)
        probabilities[self.vocabulary.eos] = subwords.ends
        probabilities[self.vocabulary.unk] = subwords.probabilities @ self.spellings.unclaimed
        return Opinion(probabilities, self._signals(state, subwords))

    def opinion(self, state: State) -> Opinion:
        return self._opinion(state, self._after(state))

    def distribution(self, state: State) -> np.ndarray:
        return self.opinion(state).probabilities

    def each_opinion(self, passage: Passage) -> Iterator[Opinion]:
        return (self._opinion(*place) for place in self._after_each(self.states(passage)))

    def opinions(self, passage: Passage) -> Opinion:
        places, found = zip(self.states(passage), passage.stream.tolist(), strict=True), []
        while some := list(islice(places, 4 * _AT_A_TIME)):
            keys = [
                (xxhash.xxh3_128_digest(state.text.encode(errors="replace")), state.last, token)
                for state, token in some
            ]
            known = list(map(self._scored.get, keys))
            new = [at for at, answer in enumerate(known) if not answer]
            for at, (state, subwords) in zip(new, self._after_each(some[at][0] for at in new), strict=True):
                answer = self._probability(subwords, some[at][1]), self._signals(state, subwords)
                known[at] = self._scored.put(keys[at], answer)
            found += [(answer[0], *answer[1]) for answer in known if answer]
        table = np.array(found).reshape(-1, 1 + len(self.signals))
        return Opinion(table[:, 0], table[:, 1:])

    def _probability(self, subwords: _Subwords, token: int) -> float:
        if token == self.vocabulary.unk:
            return float(subwords.probabilities @ self.spellings.unclaimed)
        return subwords.ends if token == self.vocabulary.eos else float(self._cases(subwords, token).sum())

    def _cases(self, subwords: _Subwords, token: int) -> np.ndarray:
        return self.spellings.by_case(subwords.probabilities, slice(token, token + 1))[:, 0]

    def explain(self, state: State, word: int) -> Working:
        """A word has a term for each spelling. A marker has none of its own."""
        subwords, vocabulary = self._after(state), self.vocabulary
        if word in vocabulary.markers:
            name = "stop" if word == vocabulary.eos else "unclaimed"
            return Working(steps=[part_working(self.kind, name, {name: self._probability(subwords, word)})])
        first, shares = self.spellings.first[..., word], self.spellings.shares[..., word]
        terms = [
            Term(
                SPACE * gap + spelt(vocabulary.words[word], vocabulary.forms[word], case),
                [float(subwords.probabilities[subword]), float(shares[case, gap])],
            )
            for (case, gap), subword in np.ndenumerate(first)
            if subwords.probabilities[subword] * shares[case, gap]
        ]
        total = sum(math.prod(term.factors) for term in terms)
        return Working(steps=[part_working(self.kind, "spellings", {"spellings": total}, terms=terms)])

    def spelling(self, state: State, token: int) -> str:
        vocabulary = self.vocabulary
        if not (vocabulary.offered[token] and vocabulary.tokenizer.folds_case):
            return vocabulary.forms[token]
        return spelt(
            vocabulary.words[token], vocabulary.forms[token], int(self._cases(self._after(state), token).argmax())
        )

    def capitals(self, state: State, words: slice) -> np.ndarray | None:
        if not self.vocabulary.tokenizer.folds_case:
            return None
        cases = self.spellings.by_case(self._after(state).probabilities, words)
        return _CASE_DOUBT + (1 - 2 * _CASE_DOUBT) * (1 - cases[SMALL] / (cases.sum(0) + 1e-30))

    # The model itself

    def is_ready(self) -> bool:
        return finding.is_ready()

    def stand_in(self) -> Model:
        return self.words

    def describe(self, facts: Facts) -> None:
        facts.base = BaseFacts("pretrained", self.words.language, self.weights)

    def keeping(self, kept: np.ndarray) -> "Pretrained":
        return Pretrained(self.words.keeping(kept), self.spellings.keeping(kept), self.weights)

    def stored(self) -> Stored:
        arrays = {**self.words.stored().arrays, **self.spellings.arrays()}
        return Stored(_Description(self.weights, self.words.language), arrays)

    @classmethod
    def restore(cls, vocabulary: Vocabulary, stored: Stored) -> Self:
        told, arrays = msgspec.convert(stored.description, _Description), stored.arrays
        words = Words.restore(vocabulary, Stored(told.language, arrays))
        return cls(words, Spellings(arrays["first"], arrays["shares"], arrays["openings"]), told.weights)

    def check(self) -> None:
        require(len(self.weights.name) < 200 and self.vocabulary.tokenizer.mode != "char")
        self.words.check()
        self.spellings.check(len(self.vocabulary))
