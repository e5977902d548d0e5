"""Text → sentences → tokens, in each `tokens` mode."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, count, pairwise
from types import ModuleType
from typing import NamedTuple

import numpy as np

from nextword.interface.messages import Problem
from nextword.system import memory
from nextword.system.parallel import threads_to_use
from nextword.text.numbering import Fields, number_distinct
from nextword.text.options import ReadingOptions
from nextword.text.sentences import ABBREVIATIONS, one_sentence_a_line

BOS, EOS, UNK = "<s>", "</s>", "<unk>"
SPACE = "▁"

_BREAK = "\0"  # stands for a line break among the chunks; `clean` keeps it out of the text
_ROW_END = "\x1e"  # a kind of space
_INVISIBLE = "\ufeff\u00ad\u200b\u2060\u200e\u200f"
_RADICAL = re.compile("[\u2e80-\u2fdf]")  # PDFs give these for the characters that look the same
_WHITESPACE = re.compile(r"\s")
_EMPHASIS = re.compile(r"_(?<!\w_)([^\W_][^_\n]{0,500}+)_(?!\w)")
_MARKED_LINE = re.compile(r"^[^\S\n]*<s>.*|^(?!.*<s>).*</s>[^\S\n]*$", re.MULTILINE)  # elsewhere <s> is just text
_BETWEEN_SENTENCES = re.compile(r"(?<=\s</s>)[^\S\n]+(?=<s>\s)")
_OTHER_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_BYTES_A_CHARACTER = {"space": 3, "word": 8, "char": 16}  # at the peak of tokenising English
_CHARACTERS_A_TYPE = 100  # of text for each different chunk, roughly: it sizes a hash table
_FOR_ARRAYS = 1 << 15  # characters: fewer are numbered faster by a dict
_FOR_THREADS = 1 << 20  # characters: fewer are split in one thread
_FIRST_PIECE = 1 << 12
_PIECE = 1 << 18  # characters split at a time: the arrays of one piece stay in the processor's cache


class TokenizedText(NamedTuple):
    """Sentences as numbers. `types[ids[i]]` is a token as written, and id 0, `</s>`, ends each sentence."""

    types: list[str]
    ids: np.ndarray


class TokenizedRows(NamedTuple):
    text: TokenizedText
    sentences: np.ndarray  # in each row
    characters: np.ndarray  # in each row


class Tokenizer(NamedTuple):
    mode: str = "word"
    keep_case: bool = False
    drop_punctuation: bool = False

    @classmethod
    def of(cls, options: ReadingOptions) -> "Tokenizer":
        return cls(options.tokens, options.keep_case, options.drop_punctuation)

    @property
    def folds_case(self) -> bool:
        return self.mode == "word" and not self.keep_case

    def clean(self, text: str) -> str:
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = text.replace(_BREAK, " ")
        if self.mode == "space" or text.isascii():
            return text
        for invisible in _INVISIBLE:
            text = text.replace(invisible, "")
        return unicodedata.normalize("NFC", _RADICAL.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text))

    def lines(self, text: str) -> str:
        """`text`, cleaned, with one sentence a line, and without the underscores that stand for _italics_."""
        text = self.clean(text)
        if self.mode != "space":
            if BOS in text or EOS in text:
                text = _MARKED_LINE.sub(lambda line: line[0].replace(BOS, "\n").replace(EOS, "\n"), text)
            text = one_sentence_a_line(_EMPHASIS.sub(r"\1", text) if "_" in text else text)
        elif BOS in text:
            text = _BETWEEN_SENTENCES.sub("\n", text)
        return _words().without_punctuation(text, self.mode) if self.drop_punctuation else text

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
        word = chunk[:-1]
        mark = chunk[-1:]
        plain = mark in ",;:!?)”" or (mark == "." and word.lower() not in ABBREVIATIONS)
        if plain and self.mode == "word" and word.isascii() and word.isalpha():  # most other chunks
            return [word, mark]
        return _words().split_words(chunk) if self.mode == "word" else _words().split_characters(chunk)

    def split_line(self, line: str) -> list[str]:
        """The tokens of one sentence. `tokenize` gives the same, faster for long text and slower for short."""
        chunks = line.split()
        if self.mode == "space":
            return [chunk for chunk in chunks if chunk not in (BOS, EOS)]
        tokens = [token for chunk in chunks for token in self._spaced(chunk)]
        return tokens[1:] if self.mode == "char" else tokens

    def expected_tokens(self, text: str) -> int:
        """Roughly, and without reading it."""
        return len(text) if self.mode == "char" else len(text) // 6

    def tokenize(self, text: str) -> TokenizedText:
        return self.tokenize_lines(self.lines(text))

    def tokenize_lines(self, lines: str) -> TokenizedText:
        memory.require(len(lines) * _BYTES_A_CHARACTER[self.mode])
        return self._tokens(*self._chunks(lines))

    def tokenize_rows(self, rows: list[str], adjust: Callable[[str], str] = str) -> TokenizedRows:
        """Texts that stay apart. `adjust` may change the sentences, but not their lines."""
        if (joined := f"{_ROW_END}\n".join(rows)).count(_ROW_END) >= len(rows):
            joined = f"{_ROW_END}\n".join(row.replace(_ROW_END, " ") for row in rows)
        lines = adjust(self.lines(joined))
        chunks, ids = self._chunks(lines)
        breaks = np.flatnonzero(ids == 0)
        if len(breaks) == len(rows):  # each is one line, as most often
            last_lines = np.arange(len(rows))
        else:
            last_lines = np.cumsum([row.count("\n") for row in lines.split(_ROW_END)])
        # Each run of spaces is one character, and so is the end of a sentence: one for each chunk.
        sizes = np.fromiter(map(len, chunks), np.int32, len(chunks)) + 1
        sizes[0] = 0
        characters = np.diff(sizes.take(ids).cumsum()[breaks[last_lines]], prepend=0)
        sentences = np.cumsum(np.diff(breaks, prepend=-1) > 1)[last_lines]
        return TokenizedRows(self._tokens(chunks, ids), np.diff(sentences, prepend=0), characters)

    def _chunks(self, lines: str) -> tuple[list[str], np.ndarray]:
        chunks, ids = _number_chunks(lines)
        return chunks, _drop_markers(chunks, ids) if self.mode == "space" else ids

    def _tokens(self, chunks: list[str], ids: np.ndarray) -> TokenizedText:
        types, ids = ([EOS, *chunks[1:]], ids) if self.mode == "space" else self._split_chunks(chunks, ids)
        after_break = np.roll(ids == 0, 1)
        if self.mode == "char":
            return TokenizedText(types, ids[~after_break])  # an empty line, or the space before a first word
        empty = after_break & (ids == 0)
        return TokenizedText(types, ids[~empty] if empty.any() else ids)

    def _spaced(self, chunk: str) -> list[str]:
        return [SPACE, *self.split_chunk(chunk)] if self.mode == "char" else self.split_chunk(chunk)

    def _split_chunks(self, chunks: list[str], ids: np.ndarray) -> tuple[list[str], np.ndarray]:
        """Split each distinct chunk once, and put its tokens wherever it occurs."""
        tokens = [[EOS], *map(self._spaced if self.mode == "char" else self.split_chunk, chunks[1:])]
        number: dict[str, int] = defaultdict(count().__next__)
        flat = np.fromiter(map(number.__getitem__, chain.from_iterable(tokens)), np.int32)
        sizes = np.fromiter(map(len, tokens), np.int32, len(tokens))
        lengths = sizes[ids]
        shift = np.cumsum(sizes, dtype=np.int32)[ids] - np.cumsum(lengths, dtype=np.int32)
        at = np.repeat(shift, lengths)
        at += np.arange(len(at), dtype=np.int32)
        return list(number), flat[at]


@cache
def _words() -> ModuleType:
    """On first use: its patterns take 20 ms to load."""
    from nextword.text import words

    return words


def _pieces(text: str, start: int, end: int) -> Iterator[str]:
    """Of `text[start:end]`. Short ones come first, while most chunks are new."""
    size = _FIRST_PIECE
    while start < end:
        cut = min(_next_gap(text, start + size), end)
        yield text[start:cut]
        start = cut
        size = min(size * 3 // 2, _PIECE)


def _next_gap(text: str, start: int) -> int:
    gap = _WHITESPACE.search(text, start)
    return gap.end() if gap else len(text)


def _number_chunks(lines: str) -> tuple[list[str], np.ndarray]:
    """Split at whitespace and number the distinct chunks in the order that they come. Number 0 is a line break."""
    if len(lines) < _FOR_ARRAYS:
        number: dict[str, int] = defaultdict(count(1).__next__, {_BREAK: 0})
        split = f"{lines}\n".encode(errors="replace").decode().replace("\n", f" {_BREAK} ").split()
        ids = np.fromiter(map(number.__getitem__, split), np.int32, len(split))
        return list(number), ids
    threads = threads_to_use() if len(lines) > _FOR_THREADS else 1
    cuts = [0, *(_next_gap(lines, len(lines) * at // threads) for at in range(1, threads + 1))]
    parts = [_pieces(lines, start, end) for start, end in pairwise(cuts)]
    parts[0] = chain(["\n"], parts[0])  # so that the line break is numbered first
    parts[-1] = chain(parts[-1], ["\n"])
    chunks, ids = number_distinct([map(_fields, part) for part in parts], len(lines) // _CHARACTERS_A_TYPE // threads)
    return chunks, ids[1:]


def _fields(piece: str) -> Fields:
    for space in () if piece.isascii() else _OTHER_SPACES:
        piece = piece.replace(space, " ")
    return Fields(piece.encode(errors="replace").replace(b"\n", f" {_BREAK} ".encode()))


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
