"""The words that a typed word may have been meant as, for one model."""

from collections import Counter, defaultdict
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from nextword.corpus.vocabulary import Vocabulary
from nextword.scoring.predictor import Predictor
from nextword.system.attached import Attached
from nextword.system.scope import scoped_lru_cache
from nextword.tasks import slips, weighing
from nextword.text import usage
from nextword.text.languages import LANGUAGES, without_script
from nextword.text.orthography.word_list import dictionary_of, word_list
from nextword.text.scripts import is_unspaced

_POOL = 40_000  # the commonest words: a rarer one is seldom what was meant
_NEIGHBOURS = 60  # the commonest of those that are near, whose slips are worked out
_CANDIDATES = 10  # that the model weighs in context
_UNLIKELY = 1e-4  # without context, a candidate's share against the typed word's, below which it is dropped
_LONGEST = 30  # letters
_CACHED_WORDS = 5_000  # words
_FREQUENT = 3e-6  # a word that is used so often is one, though the dictionary lacks it
_SHORTEST_MISSPELLING = 6  # letters: a shorter word that sounds like another is as likely a name or slang
_MISSPELT = 0.05  # the most that a misspelling is written, against its word
_OUTWEIGHING = 10  # a model counts the misspelling as a word too, so the slip must outweigh that
# Frequencies of what the language's list lacks. That list ends at about 3e-7.
_RARE_WORD = 1e-7  # of the dictionary
_NEW_NAME = 2e-9
_NO_WORD = 1e-10
_POSSESSIVE = 0.05  # against the word itself


class Candidate(NamedTuple):
    word: str  # as it is usually written
    slip: float


@cache
def _real_words(language: str) -> frozenset[str]:
    """Lists of frequencies have the common misspellings too, and a dictionary has not."""
    frequent = {word for word, frequency in usage.frequencies(language).items() if frequency >= _FREQUENT}
    if language not in LANGUAGES or without_script(language) == "zh":
        return frozenset(frequent)
    listed = {word.casefold() for word in dictionary_of(language)}
    # But "dont" and "im" are frequent, and are not words.
    return frozenset(listed | frequent - {word.replace("'", "") for word in frequent if "'" in word})


class Speller:
    def __init__(self, predictor: Predictor) -> None:
        vocabulary = predictor.vocabulary
        commonness = weighing.commonness(predictor)
        language = predictor.language or _language_of(vocabulary, commonness)
        self.language = "en" if without_script(language) in ("zh", "ja") else language  # of its words in letters
        self._frequencies = usage.frequencies(self.language)
        self._own = {word.casefold() for word in predictor.own_words()}
        if vocabulary.tokenizer.mode == "char":
            shares = word_list(self.language)
        else:
            shares = dict(zip(vocabulary.forms, (commonness * vocabulary.offered).tolist(), strict=True))
        self._forms: dict[str, str] = {}  # commonest first
        self._shares: dict[str, float] = {}
        for form in sorted(shares, key=shares.__getitem__, reverse=True):
            word = fold(form)
            if word in self._forms or not shares[form] or not is_spelled(word):
                continue
            if word in self._own or self.is_word(word):
                self._forms[word] = form
                self._shares[word] = shares[form]
        self._pool = list(self._forms)[:_POOL]
        self.candidates = scoped_lru_cache(_CACHED_WORDS, self._candidates)

    def is_word(self, word: str) -> bool:
        return word.removesuffix("'s") in _real_words(self.language)

    def is_own_term(self, word: str) -> bool:
        return word.removesuffix("'s") in self._own and not self.is_word(word)

    @cached_property
    def _by_sound(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for rank, word in enumerate(self._pool if self.language == "en" else ()):
            found[slips.sounds(word)].append(rank)
        return dict(found)

    def neighbours(self, typed: str) -> list[str]:
        """The words that are near `typed` in letters or in sounds. A word in its own right gets fewer."""
        is_word = self.is_word(typed)
        most = _most_edits(len(typed), is_word)
        edits = process.cdist([typed], self._pool, scorer=OSA.distance, score_cutoff=most, dtype=np.int8)[0]
        ranks = [rank for count in range(1, most + 1) for rank in np.flatnonzero(edits == count)[:_NEIGHBOURS].tolist()]
        keys = [slips.sounds(typed)]
        if not is_word:
            near = process.extract(keys[0], self._by_sound.keys(), scorer=OSA.distance, score_cutoff=1, limit=None)
            keys += [key for key, *_ in near]
            ranks += sorted(rank for key in keys for rank in self._by_sound.get(key, ()))[:_NEIGHBOURS]
        ranks += self._by_sound.get(keys[0], [])[:_NEIGHBOURS]
        return [word for word in map(self._pool.__getitem__, dict.fromkeys(ranks)) if word != typed]

    def share(self, word: str) -> float:
        """The word's unigram probability in the model, or else its frequency in the language."""
        return self._shares.get(word) or self.frequency(word)

    def frequency(self, written: str) -> float:
        """The word's frequency in the language. An unlisted word has one too, or it would lose to any similar word."""
        word = fold(written)
        if word.endswith("'s") and word not in self._frequencies:
            return _POSSESSIVE * self.frequency(written[:-2])
        if word in self._frequencies:
            return self._frequencies[word]
        if self.is_word(word):
            return _RARE_WORD
        return _NEW_NAME if written.istitle() else _NO_WORD

    def _known_slip(self, typed: str, word: str) -> float:
        """The list of frequencies has "definately" because people write that for "definitely", and shows how often."""
        share = self._frequencies.get(typed, 0) / self.frequency(word)
        is_alike = len(typed) >= _SHORTEST_MISSPELLING and slips.sounds(typed) == slips.sounds(word)
        return _OUTWEIGHING * share if is_alike and share < _MISSPELT and OSA.distance(typed, word) <= 2 else 0.0

    def _candidates(self, asked: tuple[str, bool]) -> list[Candidate]:
        typed, is_name = asked
        words = self.neighbours(typed)
        is_word = self.is_word(typed)
        chances = slips.chances([slips.features(typed, word, is_word=is_word, is_name=is_name) for word in words])
        if not (is_word or is_name):
            chances = np.maximum(chances, [self._known_slip(typed, word) for word in words])
        scores = chances * [self._shares[word] for word in words]
        best = np.argsort(-scores, kind="stable")[:_CANDIDATES].tolist()
        cutoff = _UNLIKELY * self.share(typed)
        return [Candidate(self._forms[words[at]], float(chances[at])) for at in best if scores[at] >= cutoff]


def _most_edits(length: int, is_word: bool) -> int:
    """The edit distance within which the neighbours of a typed word are sought."""
    if is_word:
        return 1 if length <= 3 else 2
    if length <= 2:
        return 1
    return 2 if length <= 5 else 3


def fold(word: str) -> str:
    return word.casefold().replace("’", "'")


def is_spelled(word: str) -> bool:
    """Whether `word` is written with letters, and so is open to a slip."""
    return word.replace("'", "").isalpha() and len(word) <= _LONGEST and not is_unspaced(word[0])


def _language_of(vocabulary: Vocabulary, commonness: np.ndarray) -> str:
    if vocabulary.tokenizer.mode == "char":
        return "en"
    best = np.argsort(-commonness * vocabulary.offered)[:1000].tolist()
    counts = Counter({vocabulary.words[at].casefold(): round(1000 * commonness[at]) + 1 for at in best})
    return usage.language_of(counts)


_spellers = Attached[Speller]()


def speller_of(predictor: Predictor) -> Speller:
    return _spellers.of(predictor.vocabulary, lambda: Speller(predictor))
