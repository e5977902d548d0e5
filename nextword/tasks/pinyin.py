"""Pinyin into characters: the likeliest text that is pronounced so."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby
from math import prod

import numpy as np

from nextword.decoding.lattice import Edge, Hypothesis, Lattice, decode
from nextword.models.reader import History
from nextword.results import Candidate, Conversion
from nextword.scoring.predictor import Predictor
from nextword.system.attached import Attached
from nextword.system.scope import ScopedCache
from nextword.tasks import weighing
from nextword.tasks.cohesion import Cohesion
from nextword.tasks.lexicon import Entry, index_of
from nextword.tasks.readings import Syllables, syllables
from nextword.text import usage
from nextword.text.scripts import HAN

_WIDTH = 5  # paths to each position
_WINDOW = 24  # syllables
_HOMOPHONES = 12  # of each stretch that the model weighs in context: its commonest
_UNFINISHED = 0.05  # the chance that the last syllable is not typed to its end
_UNFINISHED_IF_WHOLE = 1e-4  # the same, where what is typed of it is a syllable too
_CACHED_READINGS = 2_000  # readings: the next key asks for the same
_INSERTION = 0.4  # a penalty for each word: frequencies alone overrate a row of short, common words
_UNKNOWN_DISCOUNT = 10  # divides the general frequency of a word that the model lacks
_LONGEST_SYLLABLE = len("zhuang")
_MOSTLY = 2  # times as many letters as the words beside it that are no pinyin
_ENGLISH = 1e-3  # the odds, before they are read, that such letters are English
_CONTEXT = 200  # characters before a run of pinyin
_FOLLOWING = re.compile(f"[{HAN}]{{1,4}}")

# Letters with the spaces between them. An address, a file's name and a word with an accent are taken whole, and stay.
_ACCENTED = "À-ûý-ɏ"
_PLAIN = f"[A-Za-zü]++(?![{_ACCENTED}])"
_LETTERS = re.compile(
    r"[\w.+-]{1,99}[@/_][!-~]+|[A-Za-z\d-]{1,99}(?:\.[a-z]{2,})+"
    f"|({_PLAIN}(?:[ '’]{_PLAIN})*)|[A-Za-zü{_ACCENTED}]+",
    re.ASCII,
)
_PIECE = re.compile("[^ ]+")


@cache
def _completions() -> dict[str, list[str]]:
    """The syllables that some letters are the beginning of."""
    found = defaultdict(list)
    for syllable in sorted(syllables()):
        for length in range(1, len(syllable)):
            found[syllable[:length]].append(syllable)
    return dict(found)


class _Run:
    """Letters that may be pinyin. A space or an apostrophe in them ends a syllable."""

    def __init__(self, typed: str, is_last: bool) -> None:
        with_v = typed.replace("ü", "v")
        # The syllables are listed with u for ü in üe, and after j, q, x and y.
        self.letters = re.sub("(?<=[lnjqxy])ve|(?<=[jqxy])v", lambda v: v[0].replace("v", "u"), with_v)
        self.is_last = is_last
        self._syllables: dict[int, list[tuple[str, int, float]]] = {}

    def syllables_at(self, position: int) -> list[tuple[str, int, float]]:
        """The syllables that can start at `position`, each with the position after it and its chance."""
        if position not in self._syllables:
            letters = self.letters
            found = []
            for end in range(position + 1, min(position + _LONGEST_SYLLABLE, len(letters)) + 1):
                if letters[position:end] in syllables():
                    has_separator = letters[end : end + 1] in (" ", "'", "’")
                    found.append((letters[position:end], end + has_separator, 1.0))
            if self.is_last and len(letters) - position < _LONGEST_SYLLABLE:
                rest = letters[position:]
                chance = _UNFINISHED_IF_WHOLE if rest in syllables() or self._is_whole else _UNFINISHED
                found += [(syllable, len(letters), chance) for syllable in _completions().get(rest, ())]
            self._syllables[position] = found
        return self._syllables[position]

    @cached_property
    def _is_whole(self) -> bool:
        return bool(_Run(self.letters, False).stops)

    @cached_property
    def stops(self) -> list[int]:
        """The ends of the syllables, in one way to cut it; empty if there is none."""
        before = {0: 0}
        for position in range(len(self.letters)):
            if position in before:
                for _, end, _ in self.syllables_at(position):
                    before.setdefault(end, position)
        if len(self.letters) not in before:
            return []
        stops = [len(self.letters)]
        while stops[-1]:
            stops.append(before[stops[-1]])
        return stops[::-1]


def runs_in(text: str) -> Iterator[tuple[int, int]]:
    """The spans of pinyin. Among other words in small letters, a few that could be are not: "see a man"."""
    for match in _LETTERS.finditer(text):
        pieces = list(_PIECE.finditer(text, *match.span(1))) if match[1] else []
        pinyin = {piece for piece in pieces if _Run(piece[0], piece.end() == len(text)).stops}
        foreign = sum(len(piece[0]) for piece in pieces if piece not in pinyin and piece[0].islower())
        if sum(len(piece[0]) for piece in pinyin) <= _MOSTLY * foreign:
            continue
        for is_pinyin, group in groupby(pieces, pinyin.__contains__):
            if is_pinyin:
                run = list(group)
                yield run[0].start(), run[-1].end()


_Homophones = list[tuple[float, Entry]]  # each with its commonness
_homophone_caches = Attached[ScopedCache[_Homophones]]()
_own_cohesions = Attached[Cohesion]()  # they find a name again, however it was cut into words


class _Converter:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor = predictor.stand_in  # a transformer takes too long for a key
        self.index = index_of(predictor.vocabulary)
        self.by_tokens = weighing.by_tokens(predictor, self.index.frequency)
        own = _own_cohesions.of(predictor.model, lambda: Cohesion(predictor.own_texts()))
        self.cohesions = self.index.cohesion, own
        self.insertion = 1.0 if predictor.own_words() else _INSERTION
        self.homophone_cache = _homophone_caches.of(predictor.model, lambda: ScopedCache(_CACHED_READINGS))
        self.commonness = weighing.commonness(predictor)

    def score_edges(self, histories: Sequence[History], edges: Sequence[Edge], priors: np.ndarray) -> np.ndarray:
        lasts = "".join(history.text[-1:] or " " for history in histories)
        firsts = "".join(edge.text[:1] or " " for edge in edges)
        general, own = (cohesion.between(lasts, firsts) for cohesion in self.cohesions)
        return self.by_tokens(histories, edges, priors) * general * own

    def _commonness(self, entry: Entry) -> float:
        if entry.token == self.predictor.vocabulary.unk:
            return entry.chance * (self.index.frequency(entry.word) / _UNKNOWN_DISCOUNT)
        return entry.chance * float(self.commonness[entry.token])

    def _homophones(self, reading: Syllables) -> _Homophones | None:
        """The commonest words with this reading. None if no word's reading even starts so."""
        cached = self.homophone_cache.get(reading)
        if cached is not None:
            return cached
        entries = self.index.words(reading, self.predictor.vocabulary)
        if entries is None:
            return None
        ranked = sorted((self._commonness(entry), entry) for entry in entries)
        return self.homophone_cache.put(reading, ranked[-_HOMOPHONES:])

    def _edges(self, run: _Run, position: int) -> list[Edge]:
        by_end: dict[int, list[tuple[float, float, Entry]]] = defaultdict(list)
        stack: list[tuple[Syllables, int, float]] = [((), position, self.insertion)]
        while stack:
            begun, at, typed = stack.pop()
            for syllable, end, chance in run.syllables_at(at):
                reading = (*begun, syllable)
                chance = typed * chance
                found = self._homophones(reading)
                if found is not None:
                    stack.append((reading, end, chance))
                    by_end[end] += [(commonness * chance, chance, entry) for commonness, entry in found]
        return [
            Edge(end, entry.word, (entry.token,), chance * entry.chance)
            for end, found in by_end.items()
            for _, chance, entry in sorted(found)[-_HOMOPHONES:]
        ]

    def ranked(self, before: str, run: _Run, following: str, k: int) -> Iterator[list[Hypothesis]]:
        """Decode one run of pinyin. The word that follows is scored too, as one last edge that writes nothing."""
        size = len(run.letters)
        reader = self.predictor.reader
        after = tuple(self.predictor.vocabulary.lookup(self.predictor.tokenizer.split_line(following))[:1])
        after = () if self.predictor.vocabulary.unk in after else after

        def edges(position: int) -> list[Edge]:
            return self._edges(run, position) if position < size else [Edge(size + 1, "", after)]

        history = History(reader.history(before[-_CONTEXT:]).tokens, before[-1:])
        lattice = Lattice(edges, run.stops + [size + 1] * bool(after))
        return decode(lattice, self.score_edges, history, max(_WIDTH, k), _WINDOW)


def _is_english(letters: str, best: Hypothesis) -> bool:
    """Some phrases can be cut into syllables, as "a nice day" can. One word alone is taken for pinyin."""
    words = letters.lower().split()
    return len(words) > 1 and _ENGLISH * prod(usage.frequencies("en").get(word, 0) for word in words) > best.probability


def convert(predictor: Predictor, text: str, k: int) -> Conversion:
    """`text` with each run of pinyin in characters. The `k` candidates differ only in the last run."""
    pieces: list[str] = []
    done = 0
    recent = ""
    ranked = [Hypothesis((), 1.0)]
    for start, end in runs_in(text):
        kept = _written(ranked[0]) + text[done:start]
        pieces.append(kept)
        recent = (recent + kept)[-_CONTEXT:]
        following = _FOLLOWING.match(text, end)
        run = _Run(text[start:end], end == len(text))
        *settled, ranked = _Converter(predictor).ranked(recent, run, following[0] if following else "", k)
        if not settled and _is_english(text[start:end], ranked[0]):
            ranked = [Hypothesis((Edge(0, text[start:end], ()),), 1.0)]
        pieces.append("".join(_written(each) for [each] in settled))
        recent += pieces[-1]
        done = end
    candidates = _candidates("".join(pieces), ranked, text[done:], k)
    return Conversion(candidates[0].text, candidates)


def candidates_for(predictor: Predictor, before: str, typed: str, k: int) -> list[Candidate]:
    """The `k` best conversions of the letters at the end of a draft; an empty list if they are no pinyin."""
    run = _Run(typed, is_last=True)
    if not run.stops:
        return []
    *settled, ranked = _Converter(predictor).ranked(before, run, "", k)
    return _candidates("".join(_written(each) for [each] in settled), ranked, "", k)


def _candidates(head: str, ranked: list[Hypothesis], tail: str, k: int) -> list[Candidate]:
    total = sum(each.probability for each in ranked)
    return [Candidate(head + _written(each) + tail, each.probability / total) for each in ranked[:k]]


def _written(hypothesis: Hypothesis) -> str:
    return "".join(edge.text for edge in hypothesis.edges)
