"""The words of a corpus's language, with their frequencies, as that corpus cuts and counts its tokens."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.vocabulary import Vocabulary
from nextword.text import usage
from nextword.text.languages import without_script
from nextword.text.orthography.capitals import capitalised
from nextword.text.orthography.word_list import word_list
from nextword.text.scripts import is_unspaced
from nextword.text.tokenizer import EOS, SPACE, UNK, Tokenizer

# wordfreq counts only words. These are rough numbers for each word of everyday prose.
_MARKS = {EOS: 0.07, ",": 0.05, ".": 0.05, "?": 0.005, "!": 0.003, "-": 0.005, ":": 0.003, ";": 0.001}
_MARKS |= dict.fromkeys("\"“”()'", 0.002) | dict.fromkeys("‘—…/%$&", 0.0005)
_WIDE_MARKS = {"，": 0.07, "。": 0.05, "、": 0.01, "？": 0.005, "！": 0.003} | dict.fromkeys("：；（）《》「」", 0.002)
_UNKNOWN_WORD, _UNKNOWN_LETTER = 0.025, 1e-4  # about what the lists of English and Chinese leave over
_UNLISTED = 1e-7  # the frequency of a word that only the corpus has: about that of the last listed one
_CAPITALISED, _WITH_CAPITALS = 0.1, 20_000  # where case is kept: the share of a word's uses, and for how many words
_EVERYDAY = 3_000  # the commonest words: one of them is not given a capital because it is also a colleague's name
_CACHED_LISTS = 4  # each takes up to 30 MB
_TOKENS_FOR_LANGUAGE = 200_000  # enough to know a text's language by


class Lexicon(NamedTuple):
    vocabulary: Vocabulary  # with all the corpus's words
    frequencies: np.ndarray  # they sum to 1
    listed: np.ndarray  # false for a word that only the corpus has
    language: str


@dataclass(frozen=True)
class _WordList:
    """A language's words, as one tokenizer counts them. It is cached, so nothing may change it."""

    frequencies: dict[str, float]
    forms: dict[str, str]  # only those that differ from their word
    everyday: frozenset[str]

    @cached_property
    def in_order(self) -> list[str]:
        return sorted(self.frequencies)


def language_of(corpus: Corpus) -> str:
    vocabulary, stream = corpus.vocabulary, corpus.stream[:_TOKENS_FOR_LANGUAGE]
    tokens = [vocabulary.words[token] for token in stream[stream != vocabulary.eos].tolist()]
    if vocabulary.tokenizer.mode != "word":
        gap = "" if vocabulary.tokenizer.mode == "char" else " "
        tokens = Tokenizer().split_line(gap.join(tokens[:20_000]).replace(SPACE, " "))
    language = usage.language_of(Counter(token.casefold() for token in tokens if token[0].isalpha()))
    return "zh-Hant" if language == "zh" and usage.is_traditional("".join(tokens)) else language


def lexicon_for(corpus: Corpus, language: str | None = None) -> Lexicon:
    """The words of `language`, together with the corpus's own. By default the language is detected from the corpus."""
    language = language or language_of(corpus)
    own = corpus.vocabulary
    words = _word_list(language, own.tokenizer.mode, own.tokenizer.folds_case)
    marks = _marks(language, own.tokenizer)
    listed = marks | words.frequencies
    forms = words.forms | _own_forms(corpus, words)
    unlisted = {*marks, *own.words} - words.frequencies.keys()
    every = sorted([*words.in_order, *unlisted])  # quick, since most are in order already
    vocabulary = Vocabulary.of(own.tokenizer, every, [forms.get(word, word) for word in every], own.capitalises)
    frequencies = np.array([listed.get(word, 0) for word in every])
    known = frequencies > 0
    frequencies[~known] = _UNLISTED
    frequencies[vocabulary.bos] = 0
    return Lexicon(vocabulary, (frequencies / frequencies.sum()).astype(np.float32), known, language)


def _marks(language: str, tokenizer: Tokenizer) -> dict[str, float]:
    """The frequencies of all that is not a word."""
    unknown = {UNK: _UNKNOWN_LETTER if tokenizer.mode == "char" else _UNKNOWN_WORD}
    if tokenizer.drop_punctuation:
        return unknown | {EOS: _MARKS[EOS]}
    if without_script(language) in ("zh", "ja"):
        return unknown | _MARKS | _WIDE_MARKS
    return unknown | _MARKS


@lru_cache(_CACHED_LISTS)
def _word_list(language: str, mode: str, folds_case: bool) -> _WordList:
    spelled = word_list(language)
    if mode == "char":
        return _WordList(_letters(spelled), {}, frozenset())
    if not folds_case:
        return _WordList(_with_capitals(spelled, language), {}, frozenset())
    normalise = Tokenizer().normalise
    frequencies, forms = {}, {}
    for form, frequency in spelled.items():
        word = normalise(form)
        frequencies[word] = frequency
        if form != word:
            forms[word] = form
    everyday = frozenset(islice(frequencies, _EVERYDAY))
    if language == "tr":  # İ and I do not fold to the i and ı that they stand for, so İyi is a word apart from iyi
        for form, frequency in _with_capitals(spelled, language).items():
            word = normalise(form)
            if word not in frequencies:
                frequencies[word] = frequency
                forms[word] = form
    return _WordList(frequencies, forms, everyday)


def _own_forms(corpus: Corpus, words: _WordList) -> dict[str, str]:
    """The corpus's spellings that override the word list's."""
    own = corpus.vocabulary
    forms = {}
    for word, form, is_inside in zip(own.words, own.forms, _inside_sentences(corpus), strict=True):
        is_listed = word in words.frequencies
        if word in words.everyday and words.forms.get(word, word).islower() and not form.islower():
            continue
        if is_inside or _has_inner_capital(form):
            forms[word] = form
        elif not is_listed:  # a capital that opens a sentence says nothing of the word
            opened = own.tokenizer.folds_case and form[1:].islower()
            forms[word] = form.lower() if opened else form
    return forms


def _has_inner_capital(form: str) -> bool:
    """True for “GitHub”, but not for a heading that is all in capitals."""
    return form[1:] != form[1:].lower() and not form.isupper()


def _with_capitals(words: dict[str, float], language: str) -> dict[str, float]:
    cased = dict(words)
    for word, frequency in islice(words.items(), _WITH_CAPITALS):
        capital = capitalised(word, language)
        if capital not in cased:
            cased[word] = frequency * (1 - _CAPITALISED)
            cased[capital] = frequency * _CAPITALISED
    return cased


def _letters(words: dict[str, float]) -> dict[str, float]:
    letters: dict[str, float] = Counter()  # type: ignore[assignment]
    for word, frequency in words.items():
        for letter in word if is_unspaced(word[0]) else word + SPACE:
            letters[letter] += frequency
    return letters


def _inside_sentences(corpus: Corpus) -> list[bool]:
    """Whether each word ever comes after another word or a comma, where a capital is its own."""
    vocabulary, stream = corpus.vocabulary, corpus.stream
    goes_on = vocabulary.offered.copy()
    goes_on[vocabulary.lookup(",;，、")] = True
    inside = np.zeros(len(vocabulary), bool)
    inside[stream[1:][goes_on[stream[:-1]]]] = True
    return inside.tolist()
