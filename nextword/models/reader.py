"""A model's interface to raw text: from the text before a cursor to a distribution, and from finished text to ids."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nextword.models.base import Model, State
from nextword.system.scope import scoped_lru_cache
from nextword.text.spacing import append, with_quotes
from nextword.text.tokenizer import SPACE, TokenizedText

A_NAME = " Xx"  # a stand-in for the next word: before it, “It rained.” is a finished sentence and “the U.S.” is not
_CACHED_BYTES = 8_000_000  # of distributions: the keys of one word share a history, and so the work
_FEWEST_CACHED, _MOST_CACHED = 16, 256  # distributions
_BYTES_A_PROBABILITY = 4  # float32
_CACHED_LINES, _CACHED_STATES = 512, 8
_BYTES_A_WORD = 200  # its spellings as strings, and its place in the index
_USUAL_TOKEN, _LONGEST_TOKEN = 8, 64  # characters, with the space
_LAST_SPACED = "\u2e80"  # the CJK scripts, which have no spaces to count tokens by, come after this code point


class History(NamedTuple):
    """The end of a text, as token ids and as written: as much of it as the model can use."""

    tokens: tuple[int, ...]
    text: str


class Sentences(NamedTuple):
    """Finished text."""

    prose: str
    lines: str  # one sentence each
    tokens: TokenizedText  # as written
    stream: np.ndarray


class Reader:
    """Tokenizes text for one model, and keeps LRU caches of that model's states and distributions."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.vocabulary = model.vocabulary
        self.tokenizer = model.vocabulary.tokenizer
        vocabulary = model.vocabulary  # not through self: a cycle would keep a deleted model's file mapped
        self._line_ids: Callable[[str], list[int]] = scoped_lru_cache(
            _CACHED_LINES, lambda line: vocabulary.lookup(vocabulary.tokenizer.split_line(line))
        )
        fitting = _CACHED_BYTES // (_BYTES_A_PROBABILITY * len(vocabulary))
        self.cache_size = min(max(fitting, _FEWEST_CACHED), _MOST_CACHED)  # distributions
        self._state = state = scoped_lru_cache(_CACHED_STATES, model.state_after)
        self._distribution: Callable[[tuple[int, ...]], np.ndarray] = scoped_lru_cache(
            self.cache_size, lambda tokens: model.distribution(state(tokens))
        )

    @property
    def most_bytes(self) -> int:
        """About the memory that its full caches and the vocabulary's strings take, beside the model's arrays."""
        return len(self.vocabulary) * (_BYTES_A_WORD + _BYTES_A_PROBABILITY * self.cache_size)

    def state(self, tokens: tuple[int, ...]) -> State:
        return self._state(tokens[-self.model.max_context :])

    def distribution(self, tokens: tuple[int, ...]) -> np.ndarray:
        """The next token's probabilities. The array is cached and shared: copy it before changing it."""
        return self._distribution(tokens[-self.model.max_context :])

    def tail(self, text: str) -> str:
        """As much of the end of `text` as can matter, so that a keystroke costs the same in a long draft."""
        max_context = self.model.max_context
        keep = 200 + _USUAL_TOKEN * max_context
        while len(text) > keep:
            tail = text[-keep:]
            unspaced = max(tail[:50]) > _LAST_SPACED
            has_enough_tokens = unspaced or len(tail.split()) > max_context + 2
            if has_enough_tokens or keep > _LONGEST_TOKEN * max_context + 2000:
                return self.tokenizer.clean(tail)
            keep *= 2
        return self.tokenizer.clean(text)

    def quoted(self, text: str) -> str:
        """`text` with the corpus's kind of quotation mark, if the corpus has only straight or only curly ones."""
        if self.tokenizer.mode != "word" or not any(mark in text for mark in '"“”'):
            return text
        straight, curly = (self.vocabulary.find(mark) != self.vocabulary.unk for mark in '"“')
        return text if straight == curly else with_quotes(text, curly)

    def history(self, text: str, following: str | None = None) -> History:
        """The history for a cursor at the end of `text`.

        Whether a full stop ends the sentence depends on what comes next: `following`, which starts with any space.
        Without it, a text that ends in a space is taken to go on with some name.
        """
        text = self.tail(text)
        if following is None:
            following = A_NAME if text[-1:].isspace() else ""
        *lines, last = self.quoted(self.tokenizer.lines(text + following)).split("\n")
        last = last[: max(len(last) - len(following), 0)]
        tokens: list[int] = []
        for line in lines:
            if ids := self._line_ids(line):
                tokens += [*ids, self.vocabulary.eos]
        tokens += self._line_ids(last)
        if self.tokenizer.mode == "char" and last.strip() and last[-1].isspace():
            tokens.append(self.vocabulary.find(SPACE))
        return History(tuple(tokens), text)

    def after(self, history: History, token: int, form: str | None = None) -> History:
        """`history` with `token` appended, spaced as a person would. `form` defaults to its usual spelling."""
        tokens, text = history
        if self.tokenizer.mode == "char" and tokens[-1:] == (self.vocabulary.eos,) and text[-1:] in ".!?":
            text += " "
        return History((*tokens, token), append(self.tokenizer, text, form or self.vocabulary.shown(token, tokens)))

    def sentences(self, prose: str) -> Sentences:
        """Split and tokenize `prose`, which has one paragraph a line."""
        lines = self.tokenizer.lines(prose)
        tokens = self.tokenizer.tokenize_lines(self.quoted(lines))
        return Sentences(prose, lines, tokens, self.vocabulary.encode(tokens))
