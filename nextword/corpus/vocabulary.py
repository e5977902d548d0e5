"""A model's tokens, in sorted order: ties break by id, and a typed prefix is one range of ids."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import NotRequired, TypedDict

import numpy as np

from nextword.system.container import Arrays, require
from nextword.text.numbering import Index
from nextword.text.scripts import is_word
from nextword.text.tokenizer import BOS, EOS, UNK, TokenizedText, Tokenizer

_LAST_CHARACTER = "\U0010ffff"
_MANY = 500  # different tokens: fewer are not worth building the index for
_ALPHABET_LIMIT = 500  # a vocabulary of fewer characters than this is an alphabet
_FIRST_CJK = "\u2e80"  # the start of Unicode's CJK blocks


class Description(TypedDict):
    tokens: str
    keep_case: bool
    capitalises: bool
    bos: int
    eos: int
    unk: int
    drop_punctuation: NotRequired[bool]
    ends: NotRequired[bool]


class Vocabulary:
    """A vocabulary holds `<s>` too, so that it can be a context; `size` counts only what can be predicted."""

    def __init__(self, description: Description, arrays: Arrays) -> None:
        self.description = description
        self.arrays = {name: arrays[name] for name in ("words", "forms", "offered")}
        self.tokenizer = Tokenizer(
            description["tokens"], description["keep_case"], description.get("drop_punctuation", False)
        )
        self.bos: int = description["bos"]
        self.eos: int = description["eos"]
        self.unk: int = description["unk"]
        self.capitalises: bool = description["capitalises"]  # whether the corpus starts sentences with a capital
        self.offered = arrays["offered"].view(bool)  # words, as against punctuation and markers
        self.ends = description.get("ends", True)  # if not, `</s>` only parts the sentences, and is never predicted
        self.size = len(self.offered) - (1 if self.ends else 2)

    @classmethod
    def of(
        cls,
        tokenizer: Tokenizer,
        words: list[str],
        forms: list[str] | None = None,
        capitalises: bool = False,
        offered: np.ndarray | None = None,
    ) -> "Vocabulary":
        """`words` is sorted and has the three markers. `forms` shows how each is usually written."""
        bos, eos, unk = (bisect_left(words, marker) for marker in (BOS, EOS, UNK))
        offered = np.fromiter(map(is_word, words), np.uint8, len(words)) if offered is None else offered.view(np.uint8)
        offered[[bos, eos, unk]] = 0
        description = Description(
            tokens=tokenizer.mode, keep_case=tokenizer.keep_case, capitalises=capitalises, bos=bos, eos=eos, unk=unk
        )
        description["drop_punctuation"] = tokenizer.drop_punctuation
        vocabulary = cls(description, {"words": _pack(words), "forms": _pack(forms or []), "offered": offered})
        vocabulary.words = words
        return vocabulary

    @property
    def is_alphabet(self) -> bool:
        return self.tokenizer.mode == "char" and len(self) < _ALPHABET_LIMIT

    @cached_property
    def is_chinese(self) -> bool:
        """Whether most words are in Han characters, and hardly any in kana."""
        han = bisect_left(self.words, "\uf900") - bisect_left(self.words, "\u3400")
        kana = bisect_left(self.words, "\u3100") - bisect_left(self.words, "\u3041")
        return han > self.offered.sum() / 2 and kana < han / 20

    @property
    def markers(self) -> list[int]:
        return [self.bos, self.eos, self.unk]

    def keeping(self, kept: np.ndarray) -> "Vocabulary":
        """The words that `kept` marks, which must include the markers."""
        words, forms = (list(compress(spellings, kept.tolist())) for spellings in (self.words, self.forms))
        fewer = Vocabulary.of(self.tokenizer, words, forms, self.capitalises, self.offered[kept])
        return fewer if self.ends else fewer.without_end()

    def without_end(self) -> "Vocabulary":
        return Vocabulary({**self.description, "ends": False}, self.arrays)

    def uncounted(self, stream: np.ndarray) -> np.ndarray | None:
        """Which places hold no token to be predicted, if any can."""
        return None if self.ends else stream == self.eos

    def joined(self, other: "Vocabulary") -> "Vocabulary":
        """The words of both. Where they spell one differently, this one's way stands."""
        if len(other) <= len(self) and np.count_nonzero(self.ids_of(other) == self.unk) == 1:
            return self
        forms = dict(zip(other.words, other.forms, strict=True)) | dict(zip(self.words, self.forms, strict=True))
        words = sorted(forms)
        return Vocabulary.of(self.tokenizer, words, [forms[word] for word in words], self.capitalises)

    def ids_of(self, other: "Vocabulary") -> np.ndarray:
        """For each id of `other`, this one's: `<unk>` where it lacks the word."""
        ids = self._find_all(other.arrays["words"].tobytes())
        ids[other.bos] = self.bos
        return ids

    def __len__(self) -> int:
        return len(self.offered)

    @cached_property
    def words(self) -> list[str]:
        return _unpack(self.arrays["words"])

    @cached_property
    def forms(self) -> list[str]:
        return _unpack(self.arrays["forms"]) if len(self.arrays["forms"]) else self.words

    def find(self, word: str) -> int:
        """The id of a normalised token, or of `<unk>`."""
        words = self.words
        at = bisect_left(words, word)
        return at if at < len(words) and words[at] == word and at != self.bos else self.unk

    def lookup(self, tokens: Iterable[str]) -> list[int]:
        """The ids of tokens as written."""
        return list(map(self.find, map(self.tokenizer.normalise, tokens)))

    def encode(self, text: TokenizedText) -> np.ndarray:
        """A stream: the id of every token, with `</s>` after each sentence."""
        if len(text.types) < _MANY:
            return np.array(self.lookup(text.types), np.int32)[text.ids]
        return self._find_all(self.tokenizer.normalise("\n".join(text.types)).encode()).take(text.ids)

    def _find_all(self, lines: bytes) -> np.ndarray:
        """`find` for each line."""
        ids, unsure = self._index.find(lines, self.unk)
        if unsure:
            words = lines.split(b"\n")
            ids[unsure] = [self.find(words[at].decode()) for at in unsure]
        ids[ids == self.bos] = self.unk
        return ids

    @cached_property
    def _index(self) -> Index:
        return Index(self.arrays["words"].tobytes())

    def starting_with(self, prefix: str) -> tuple[int, int]:
        words = self.words
        start = bisect_left(words, prefix)
        if start == len(words) or not words[start].startswith(prefix):
            return start, start
        return start, bisect_left(words, prefix + _LAST_CHARACTER, start)

    def letters_after(self, prefix: str) -> list[str]:
        """The letters of alphabets that follow `prefix` in some word."""
        words = self.words
        letters = []
        at, end = self.starting_with(prefix)
        while at < end:
            letter = words[at][len(prefix) : len(prefix) + 1]
            if letter >= _FIRST_CJK:
                break
            if letter.isalpha() or letter == "'":
                letters.append(letter)
            if letter:  # skip the other words that go on with this letter
                at = max(at + 1, bisect_left(words, prefix + letter + _LAST_CHARACTER, at, end))
            else:  # the word is the prefix itself
                at += 1
        return letters

    def shown(self, token: int, before: Sequence[int]) -> str:
        """`token` as it is usually written, with a capital if it opens a sentence and the corpus's have one."""
        form = self.forms[token]
        if self.capitalises and form.islower():  # but not iPhone
            quoted = bool(before) and self.words[before[-1]] in ("“", "‘", '"', "(")
            if self.starts_sentence(before[-2:-1] if quoted else before[-1:]):
                return form[0].upper() + form[1:]
        return form

    def starts_sentence(self, before: Sequence[int]) -> bool:
        return not before or before[-1] == self.eos

    def contexts(self, stream: np.ndarray) -> np.ndarray:
        """The token before each one: `<s>` at the start of a sentence."""
        previous = np.empty_like(stream)
        previous[:1] = self.bos
        previous[1:] = stream[:-1]
        previous[previous == self.eos] = self.bos
        return previous

    def check(self) -> None:
        words = self.words
        require(self.tokenizer.mode in ("word", "char", "space"))
        require(self.offered.ndim == 1 and len(words) == len(self.forms) == len(self) and all(self.forms))
        require(all(map(str.__lt__, words, words[1:])) and "\n".join(words).split() == words)
        require(min(self.bos, self.eos, self.unk) >= 0)
        require((words[self.bos], words[self.eos], words[self.unk]) == (BOS, EOS, UNK))


def _pack(words: list[str]) -> np.ndarray:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def _unpack(packed: np.ndarray) -> list[str]:
    return str(packed.data, "utf-8").split("\n")
