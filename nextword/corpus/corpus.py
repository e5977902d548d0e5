"""A corpus, tokenised once: its vocabulary and its stream of ids."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.interface.messages import Problem
from nextword.system import container
from nextword.text.tokenizer import BOS, EOS, UNK, TokenizedText, Tokenizer

_OPENS_SPEECH = ("“", "‘", '"', "(", "[")


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    stream: np.ndarray  # int32 ids, with </s> after each sentence

    @classmethod
    def of(cls, tokenizer: Tokenizer, text: TokenizedText) -> "Corpus":
        if not len(text.ids):
            raise Problem("empty_corpus", "The text is empty: it has no tokens.")
        folds = tokenizer.mode == "word"
        normal = list(map(tokenizer.normalise, text.types)) if folds else text.types
        words = sorted(dict.fromkeys([BOS, UNK, *normal]))
        number = dict(zip(words, range(len(words)), strict=True))
        word_of = np.fromiter(map(number.__getitem__, normal), np.int32, len(normal))
        forms, capitalises = _usual_forms(text, word_of, words) if folds else (None, False)
        return cls(Vocabulary.of(tokenizer, words, forms, capitalises), word_of.take(text.ids))

    def without_rare(self, min_count: int) -> "Corpus":
        """Words seen fewer than `min_count` times become `<unk>`."""
        if min_count <= 1:
            return self
        old = self.vocabulary
        keep = np.bincount(self.stream, minlength=len(old)) >= min_count
        keep[old.markers] = True
        if keep.sum() == len(old.markers):
            raise Problem("bad_option", "No word occurs %(count)s times. Lower min_count.", count=min_count)
        new = old.keeping(keep)
        return Corpus(new, np.where(keep, np.cumsum(keep) - 1, new.unk).astype(np.int32)[self.stream])

    def on(self, words: Iterable[str]) -> "Corpus":
        """With exactly these words, whether or not it has them. All others become `<unk>`."""
        old = self.vocabulary
        forms = {old.tokenizer.normalise(word): word for word in words} | {marker: marker for marker in (BOS, EOS, UNK)}
        forms |= {word: form for word, form in zip(old.words, old.forms, strict=True) if word in forms}
        listed = sorted(forms)
        new = Vocabulary.of(old.tokenizer, listed, [forms[word] for word in listed], old.capitalises)
        stream = new.ids_of(old)[self.stream]
        if np.isin(stream, new.markers).all():
            raise Problem("bad_option", "The text has none of the vocabulary’s words. The list needs one word a line.")
        return Corpus(new, stream)

    def save(self, path: Path, about: object) -> None:
        description = {"vocabulary": self.vocabulary.description, "about": about}
        container.write(path, "corpus", description, {"stream": self.stream, **self.vocabulary.arrays})


def load_corpus(path: Path, name: str) -> tuple[Corpus, Any]:
    """The corpus, and what was saved about it, as JSON has it."""
    description, arrays, _ = container.read(path, "corpus", name=name)
    return Corpus(Vocabulary(description["vocabulary"], arrays), arrays["stream"]), description["about"]


def _usual_forms(text: TokenizedText, word_of: np.ndarray, words: list[str]) -> tuple[list[str], bool]:
    """Each word's commonest spelling away from the start of a sentence, and whether sentences start with capitals."""
    types = text.types
    opens = np.zeros(len(types), bool)
    opens[[0, *(types.index(mark) for mark in _OPENS_SPEECH if mark in types)]] = True
    first = np.bincount(text.ids[np.roll(opens[text.ids], 1)], minlength=len(types))
    votes = np.bincount(text.ids, minlength=len(types)) - 0.999 * first
    forms = list(words)
    order = np.argsort(votes, kind="stable")
    for written, word in zip(order.tolist(), word_of[order].tolist(), strict=True):
        forms[word] = types[written]  # the last, and so the commonest, stays
    starters = [(types[at][0], int(first[at])) for at in np.flatnonzero(first).tolist()]
    balance = sum(times * (letter.isupper() - letter.islower()) for letter, times in starters)
    return forms, balance > 0
