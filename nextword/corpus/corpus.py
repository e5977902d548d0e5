"""A corpus, tokenised once: its vocabulary and its stream of ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.interface.messages import Problem
from nextword.system import container
from nextword.text.messages import Stretch, Writing, pack_texts, stretches_of, unpack_texts
from nextword.text.tokenizer import BOS, EOS, UNK, TokenizedText, Tokenizer

_OPENS_SPEECH = ("“", "‘", '"', "(", "[")
_OPENING_DISCOUNT = 0.999  # a spelling at the start of a sentence counts only enough to break a tie


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    stream: np.ndarray  # int32 ids, with </s> after each sentence
    written: container.Arrays = field(default_factory=dict)  # the text as it was written, if that was kept

    def with_text(self, prose: str, sources: Sequence[list[Stretch] | int] = ()) -> "Corpus":
        """A copy that keeps the text as written, which only a model on a base needs. `sources` are a `Text`'s."""
        messages = stretches_of(prose.split("\n"), list(sources))
        written: container.Arrays = {
            "text": np.frombuffer(prose.encode(errors="replace"), np.uint8),
            "message_lines": np.array([each.lines for each in messages], np.int32),
            "replies": pack_texts(each.reply_to for each in messages),
        }
        return replace(self, written=written)

    def _lines_and_messages(self) -> tuple[list[str], list[Stretch]]:
        if "text" not in self.written:  # format 1
            return [], []
        lines = str(self.written["text"].data, "utf-8").split("\n")
        if "replies" not in self.written:
            return lines, stretches_of(lines, [])
        pairs = zip(self.written["message_lines"].tolist(), unpack_texts(self.written["replies"]), strict=True)
        return lines, [Stretch(count, reply_to=reply_to) for count, reply_to in pairs]

    def writings(self, longest: int) -> list[Writing]:
        """The corpus's last messages: about `longest` characters of them, or all if it has fewer."""
        lines, messages = self._lines_and_messages()
        found = []
        end = len(lines)
        for count, _thread, reply_to in reversed(messages):
            found.append(Writing("\n".join(lines[end - count : end]), reply_to))
            end -= count
            longest -= len(found[-1].text)
            if longest < 0:
                break
        return found[::-1]

    def extended(self, writings: Sequence[Writing]) -> "Corpus":
        """A copy with more messages at its end."""
        tokenizer = self.vocabulary.tokenizer
        texts = [each.text for each in writings]
        tokens = tokenizer.tokenize("\n".join(texts))
        if not len(tokens.ids):
            return self
        more = Corpus.of(tokenizer, tokens)
        vocabulary = self.vocabulary.joined(more.vocabulary)
        streams = [vocabulary.ids_of(each.vocabulary)[each.stream] for each in (self, more)]
        lines, messages = self._lines_and_messages()
        messages += [Stretch(text.count("\n") + 1, reply_to=reply_to) for text, reply_to in writings]
        return Corpus(vocabulary, np.concatenate(streams)).with_text("\n".join(lines + texts), [messages])

    @classmethod
    def empty(cls, tokenizer: Tokenizer) -> "Corpus":
        return cls(Vocabulary.of(tokenizer, sorted([BOS, EOS, UNK]), capitalises=True), np.empty(0, np.int32))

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
        vocabulary = Vocabulary.of(tokenizer, words, forms, capitalises)
        return cls(vocabulary, word_of.take(text.ids))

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
        return Corpus(new, np.where(keep, np.cumsum(keep) - 1, new.unk).astype(np.int32)[self.stream], self.written)

    def on(self, words: Iterable[str]) -> "Corpus":
        """A copy whose vocabulary is exactly these words, seen or not. All others become `<unk>`."""
        old = self.vocabulary
        forms = {old.tokenizer.normalise(word): word for word in words} | {marker: marker for marker in (BOS, EOS, UNK)}
        forms |= {word: form for word, form in zip(old.words, old.forms, strict=True) if word in forms}
        listed = sorted(forms)
        new = Vocabulary.of(old.tokenizer, listed, [forms[word] for word in listed], old.capitalises)
        stream = new.ids_of(old)[self.stream]
        if np.isin(stream, new.markers).all():
            raise Problem("bad_option", "The text has none of the vocabulary’s words. The list needs one word a line.")
        return Corpus(new, stream, self.written)

    def save(self, path: Path, about: object) -> None:
        description = {"vocabulary": self.vocabulary.description, "about": about}
        arrays = {"stream": self.stream, **self.written, **self.vocabulary.arrays}
        container.write(path, "corpus", description, arrays)


def load_corpus(path: Path, name: str) -> tuple[Corpus, Any]:
    """The corpus, and what was saved about it, as JSON has it."""
    description, arrays, _ = container.read(path, "corpus", name=name)
    vocabulary = Vocabulary(description["vocabulary"], arrays)
    written = {name: array for name, array in arrays.items() if name in ("text", "message_lines", "replies")}
    return Corpus(vocabulary, arrays["stream"], written), description["about"]


def _usual_forms(text: TokenizedText, word_of: np.ndarray, words: list[str]) -> tuple[list[str], bool]:
    """Each word's commonest spelling away from the start of a sentence, and whether sentences start with capitals."""
    types = text.types
    opens = np.zeros(len(types), bool)
    opens[[0, *(types.index(mark) for mark in _OPENS_SPEECH if mark in types)]] = True
    first = np.bincount(text.ids[np.roll(opens[text.ids], 1)], minlength=len(types))
    counts = np.bincount(text.ids, minlength=len(types))
    votes = counts - _OPENING_DISCOUNT * first
    forms = list(words)
    order = np.argsort(votes, kind="stable")
    for written, word in zip(order.tolist(), word_of[order].tolist(), strict=True):
        forms[word] = types[written]  # the last, and so the commonest, stays
    starters = [(types[at][0], int(first[at])) for at in np.flatnonzero(first).tolist()]
    balance = sum(times * (letter.isupper() - letter.islower()) for letter, times in starters)
    after_end = np.append(text.ids[0], text.ids[np.flatnonzero(text.ids[:-1] == 0) + 1])
    inside = np.bincount(word_of, counts - np.bincount(after_end, minlength=len(types)), len(words))
    if balance > 0:
        for word in np.flatnonzero(inside == 0).tolist():
            forms[word] = _without_opening_capital(forms[word])
    return forms, balance > 0


def _without_opening_capital(form: str) -> str:
    """Lower-case a word that only ever opens a sentence, unless it has more capitals or is “I”."""
    if form[1:] != form[1:].lower() or form.replace("’", "'").partition("'")[0] == "I":
        return form
    small = form.lower()
    return small if len(small) == len(form) else form
