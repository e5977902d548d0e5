"""The words of a corpus's language, with their frequencies, as that corpus cuts and counts its tokens."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

import numpy as np
from babel import Locale

from nextword.corpus.corpus import Corpus
from nextword.corpus.vocabulary import Vocabulary
from nextword.text import offensive, usage
from nextword.text.scripts import is_unspaced
from nextword.text.tokenizer import EOS, SPACE, UNK, Tokenizer

# wordfreq counts only words. These are rough numbers for each word of everyday prose.
_MARKS = {EOS: 0.07, ",": 0.05, ".": 0.05, "?": 0.005, "!": 0.003, "-": 0.005, ":": 0.003, ";": 0.001}
_MARKS |= dict.fromkeys("\"“”()'", 0.002) | dict.fromkeys("‘—…/%$&", 0.0005)
_WIDE_MARKS = {"，": 0.07, "。": 0.05, "、": 0.01, "？": 0.005, "！": 0.003} | dict.fromkeys("：；（）《》「」", 0.002)
_UNKNOWN_WORD, _UNKNOWN_LETTER = 0.025, 1e-4  # about what the lists of English and Chinese leave over
_UNLISTED = 1e-7  # the frequency of a word that only the corpus has: about that of the last listed one
_CAPITALISED, _WITH_CAPITALS = 0.1, 20_000  # where case is kept: the share of a word's uses, and for how many words
_EVERYDAY, _TO_RESPELL = 3_000, 3  # the commonest words keep their spelling unless the corpus has another so often
_ALSO_COMMON = {"may", "march", "august", "turkey", "polish", "jersey", "chad", "guinea", "world", "latin", "island"}
_TELLING_TOKENS = 200_000  # enough to know a text's language by


class Lexicon(NamedTuple):
    vocabulary: Vocabulary  # with all the corpus's words
    frequencies: np.ndarray  # they sum to 1
    listed: np.ndarray  # false for a word that only the corpus has
    language: str


def language_of(corpus: Corpus) -> str:
    vocabulary, stream = corpus.vocabulary, corpus.stream[:_TELLING_TOKENS]
    tokens = [vocabulary.words[token] for token in stream[stream != vocabulary.eos].tolist()]
    if vocabulary.tokenizer.mode != "word":
        gap = "" if vocabulary.tokenizer.mode == "char" else " "
        tokens = Tokenizer().split_line(gap.join(tokens[:20_000]).replace(SPACE, " "))
    return usage.language_of(Counter(token.casefold() for token in tokens if token[0].isalpha()))


def lexicon_for(corpus: Corpus) -> Lexicon:
    language, own = language_of(corpus), corpus.vocabulary
    tokenizer, words = own.tokenizer, _in_script_of(corpus, _words(language), language)
    forms = _proper_names(language)
    if tokenizer.mode == "char":
        words, forms = _letters(words), {}
    elif tokenizer.mode == "space" or tokenizer.keep_case:
        words, forms = _with_capitals(words, forms), {}
    everyday = set(islice(words, _EVERYDAY))
    listed = {**_MARKS, **(_WIDE_MARKS if language in ("zh", "ja") else {}), **words}
    if tokenizer.drop_punctuation:
        listed = {word: frequency for word, frequency in listed.items() if word in words or word == EOS}
    listed[UNK] = _UNKNOWN_LETTER if tokenizer.mode == "char" else _UNKNOWN_WORD
    for word, form, times in zip(own.words, own.forms, _inside_sentences(corpus), strict=True):
        if form != word and (word not in listed or times >= (_TO_RESPELL if word in everyday else 1)):
            forms[word] = form
    every = sorted(listed.keys() | own.words)
    vocabulary = Vocabulary.of(tokenizer, every, [forms.get(word, word) for word in every], own.capitalises)
    frequencies = np.array([listed.get(word, 0) for word in every])
    known = frequencies > 0
    frequencies[~known] = _UNLISTED
    frequencies[vocabulary.bos] = 0
    return Lexicon(vocabulary, (frequencies / frequencies.sum()).astype(np.float32), known, language)


def _words(language: str) -> dict[str, float]:
    """Those that are one token here too, and fit to offer. The list writes every longer number with zeros."""
    is_offensive, split = offensive.detector(language), Tokenizer().split_chunk
    return {
        word: frequency
        for word, frequency in usage.to_offer(language).items()
        if (word.isalpha() or (word[0].isalnum() and "0" not in word and len(word.split()) == len(split(word)) == 1))
        and not is_offensive(word)
    }


def _in_script_of(corpus: Corpus, words: dict[str, float], language: str) -> dict[str, float]:
    """The Chinese list is in Simplified characters."""
    letters = "".join(corpus.vocabulary.words)
    changed = sum(map(str.__ne__, letters, usage.simplified(letters))) if language == "zh" else 0
    if changed <= len(letters) / 10:  # Traditional text has about three times as many
        return words
    table = usage.traditional(Counter(letters))
    return {word.translate(table): frequency for word, frequency in words.items()}


def _proper_names(language: str) -> dict[str, str]:
    """The list is case-folded. These are the capitals that can be known without a text."""
    if language != "en":
        return {}
    english = Locale("en")
    names = [*english.days["format"]["wide"].values(), *english.months["format"]["wide"].values()]
    names += [*english.territories.values(), "I", "I'm", "I'll", "I've", "I'd", "American", "America", "OK", "TV"]
    names += [name for code, name in english.languages.items() if len(code) == 2]
    return {name.casefold(): name for name in names if name.casefold() not in _ALSO_COMMON}


def _with_capitals(words: dict[str, float], forms: dict[str, str]) -> dict[str, float]:
    cased = {forms.get(word, word): frequency for word, frequency in words.items()}
    for word, frequency in list(islice(cased.items(), _WITH_CAPITALS)):
        if (capital := word[0].upper() + word[1:]) not in cased:
            cased[word], cased[capital] = frequency * (1 - _CAPITALISED), frequency * _CAPITALISED
    return cased


def _letters(words: dict[str, float]) -> dict[str, float]:
    letters: dict[str, float] = Counter()  # type: ignore[assignment]
    for word, frequency in words.items():
        for letter in word if is_unspaced(word[0]) else word + SPACE:
            letters[letter] += frequency
    return letters


def _inside_sentences(corpus: Corpus) -> list[int]:
    """How often each word comes after another word, where a capital is its own."""
    vocabulary, stream = corpus.vocabulary, corpus.stream
    return np.bincount(stream[1:][vocabulary.offered[stream[:-1]]], minlength=len(vocabulary)).tolist()
