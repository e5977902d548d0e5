"""A model, as raw text reaches it: from the text before a cursor to a distribution, and from finished text to ids."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nextword.models.base import Model, State
from nextword.system.scope import scoped_lru_cache
from nextword.text.spacing import append, with_quotes
from nextword.text.tokenizer import SPACE, TokenizedText

A_NAME = " Xx"  # after it, “It rained.” is a finished sentence and “the U.S.” is not
_REMEMBERED_BYTES = 8_000_000  # of distributions: the keys of one word share a history, and so the work
_REMEMBERED_LINES, _REMEMBERED_STATES = 512, 8
_BYTES_A_WORD = 200  # its spellings as strings, and its place in the index
_USUAL_TOKEN, _LONGEST_TOKEN = 8, 64  # characters, with the space


class History(NamedTuple):
    """The end of a text: as much as can matter."""

    tokens: tuple[int, ...]
    text: str


class Sentences(NamedTuple):
    """Finished text."""

    prose: str
    lines: str  # one sentence each
    tokens: TokenizedText  # as written
    stream: np.ndarray


class Reader:
    def __init__(self, model: Model) -> None:
        self.model, self.vocabulary, self.tokenizer = model, model.vocabulary, model.vocabulary.tokenizer
        vocabulary = model.vocabulary  # not through self: a cycle would keep a deleted model's file mapped
        self._line_ids: Callable[[str], list[int]] = scoped_lru_cache(
            _REMEMBERED_LINES, lambda line: vocabulary.lookup(vocabulary.tokenizer.split_line(line))
        )
        self.remembers = min(max(_REMEMBERED_BYTES // (4 * len(vocabulary)), 16), 256)
        self._state = state = scoped_lru_cache(_REMEMBERED_STATES, model.state_after)
        self._distribution: Callable[[tuple[int, ...]], np.ndarray] = scoped_lru_cache(
            self.remembers, lambda tokens: model.distribution(state(tokens))
        )

    @property
    def most_bytes(self) -> int:
        """About what it holds once it has been used, beside the model's own arrays."""
        return len(self.vocabulary) * (_BYTES_A_WORD + 4 * self.remembers)

    def state(self, tokens: tuple[int, ...]) -> State:
        return self._state(tokens[-self.model.max_context :])

    def distribution(self, tokens: tuple[int, ...]) -> np.ndarray:
        """Shared between callers: copy it before changing it."""
        return self._distribution(tokens[-self.model.max_context :])

    def tail(self, text: str) -> str:
        """As much of the end of `text` as can matter, so that a keystroke costs the same in a long draft."""
        max_context = self.model.max_context
        keep = 200 + _USUAL_TOKEN * max_context
        while len(text) > keep:
            tail = text[-keep:]
            unspaced = max(tail[:50]) > "\u2e80"
            if unspaced or len(tail.split()) > max_context + 2 or keep > _LONGEST_TOKEN * max_context + 2000:
                return self.tokenizer.clean(tail)
            keep *= 2
        return self.tokenizer.clean(text)

    def quoted(self, text: str) -> str:
        """With the corpus's own kind of quotation mark, if it has only the other kind."""
        if self.tokenizer.mode != "word" or not any(mark in text for mark in '"“”'):
            return text
        straight, curly = (self.vocabulary.find(mark) != self.vocabulary.unk for mark in '"“')
        return text if straight == curly else with_quotes(text, curly)

    def history(self, text: str, following: str | None = None) -> History:
        """What stands before the cursor.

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
        """With `token` typed next, as a person would space it. By default it has its usual spelling."""
        tokens, text = history
        if self.tokenizer.mode == "char" and tokens[-1:] == (self.vocabulary.eos,) and text[-1:] in ".!?":
            text += " "
        return History((*tokens, token), append(self.tokenizer, text, form or self.vocabulary.shown(token, tokens)))

    def sentences(self, prose: str) -> Sentences:
        """Of text with one paragraph a line."""
        lines = self.tokenizer.lines(prose)
        tokens = self.tokenizer.tokenize_lines(self.quoted(lines))
        return Sentences(prose, lines, tokens, self.vocabulary.encode(tokens))
