"""Text → sentences → tokens, in each `tokens` mode."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from webapp.messages import Problem
from webapp.text.sentences import one_sentence_a_line

BOS, EOS, UNK = "<s>", "</s>", "<unk>"
SPACE = "▁"

_BREAK = "\0"  # stands for a line break among the chunks; `clean` keeps it out of the text
_INVISIBLE = "\ufeff\u00ad\u200b\u2060\u200e\u200f"
_WHITESPACE = re.compile(r"\s")
_PIECE = 1 << 16  # characters split at a time: the strings of one piece stay in the processor's cache


@dataclass(frozen=True)
class TokenizedText:
    """Sentences as numbers. `types[ids[i]]` is a token as written, and id 0, `</s>`, ends each sentence."""

    types: list[str]
    ids: np.ndarray


@dataclass(frozen=True)
class Tokenizer:
    mode: str = "word"
    keep_case: bool = False

    def clean(self, text: str) -> str:
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = text.replace(_BREAK, " ")
        if self.mode == "space" or text.isascii():
            return text
        for invisible in _INVISIBLE:
            text = text.replace(invisible, "")
        return unicodedata.normalize("NFC", text)

    def lines(self, text: str) -> str:
        """`text`, cleaned, with one sentence a line."""
        text = self.clean(text)
        return text if self.mode == "space" else one_sentence_a_line(text)

    def normalise(self, token: str) -> str:
        """The form under which a model counts `token`."""
        if self.mode != "word":
            return token
        token = token.replace("’", "'")
        return token if self.keep_case else token.casefold()

    def split_chunk(self, chunk: str) -> list[str]:
        """The tokens of a stretch of text without spaces."""
        if self.mode == "space":
            return [chunk]
        if chunk.isascii() and chunk.isalpha():
            return [chunk] if self.mode == "word" else list(chunk)
        from webapp.text import words  # its patterns take 20 ms to load

        return words.split_words(chunk) if self.mode == "word" else words.split_characters(chunk)

    def split_line(self, line: str) -> list[str]:
        """The tokens of one sentence. `tokenize` gives the same, faster for long text and slower for short."""
        chunks = line.split()
        if self.mode == "space":
            return [chunk for chunk in chunks if chunk not in (BOS, EOS)]
        tokens = [token for chunk in chunks for token in self._spaced(chunk)]
        return tokens[1:] if self.mode == "char" else tokens

    def tokenize(self, text: str) -> TokenizedText:
        return self.tokenize_lines(self.lines(text))

    def tokenize_lines(self, lines: str) -> TokenizedText:
        chunks, ids = _number_chunks(lines)
        if self.mode == "space":
            ids = _drop_markers(chunks, ids)
            types = [EOS, *chunks[1:]]
        else:
            types, ids = self._split_chunks(chunks, ids)
        after_break = np.roll(ids == 0, 1)
        if self.mode == "char":
            return TokenizedText(types, ids[~after_break])  # an empty line, or the space before a first word
        empty = after_break & (ids == 0)
        return TokenizedText(types, ids[~empty] if empty.any() else ids)

    def _spaced(self, chunk: str) -> list[str]:
        return [SPACE, *self.split_chunk(chunk)] if self.mode == "char" else self.split_chunk(chunk)

    def _split_chunks(self, chunks: list[str], ids: np.ndarray) -> tuple[list[str], np.ndarray]:
        """Split each distinct chunk once, and put its tokens wherever it occurs."""
        tokens = [[EOS], *map(self._spaced, chunks[1:])]
        number: dict[str, int] = defaultdict(count().__next__)
        flat = np.fromiter(map(number.__getitem__, chain.from_iterable(tokens)), np.int32)
        sizes = np.fromiter(map(len, tokens), np.int32, len(tokens))
        lengths = sizes[ids]
        shift = np.cumsum(sizes, dtype=np.int32)[ids] - np.cumsum(lengths, dtype=np.int32)
        at = np.repeat(shift, lengths)
        at += np.arange(len(at), dtype=np.int32)
        return list(number), flat[at]


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        gap = _WHITESPACE.search(text, start + _PIECE)
        end = gap.end() if gap else len(text)
        yield text[start:end]
        start = end
    yield "\n"


def _number_chunks(lines: str) -> tuple[list[str], np.ndarray]:
    """Split at whitespace and number the distinct chunks. Number 0 is a line break."""
    number: dict[str, int] = defaultdict(count(1).__next__, {_BREAK: 0})
    parts = []
    for piece in _pieces(lines):
        chunks = piece.replace("\n", f" {_BREAK} ").split()
        parts.append(np.fromiter(map(number.__getitem__, chunks), np.int32, len(chunks)))
    return list(number), np.concatenate(parts)


def _drop_markers(chunks: list[str], ids: np.ndarray) -> np.ndarray:
    """Drop `<s>` and `</s>` at the edges of a line. Inside one they could mean a word or a boundary."""
    markers = [chunks.index(marker) for marker in (BOS, EOS) if marker in chunks]
    if not markers:
        return ids
    is_marker = np.isin(ids, markers)
    kept = ids[~is_marker]
    following = np.flatnonzero(is_marker) - np.arange(is_marker.sum())
    inside = following[(kept[following] != 0) & (kept[following - 1] != 0)]
    if len(inside):
        raise Problem(
            "marker_in_line",
            "Line %(line)s has <s> or </s> between its words. Put one sentence on each line, or use tokens=word.",
            line=str(np.count_nonzero(kept[: inside[0]] == 0) + 1),
        )
    return kept
