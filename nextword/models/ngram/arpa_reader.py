"""Reading the ARPA text format, as leniently as real toolkits write it."""

import lzma
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice, repeat
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from nextword.corpus.vocabulary import Vocabulary
from nextword.interface.messages import Message, Problem, excerpt, message
from nextword.models.ngram.arpa_notes import Notes
from nextword.models.ngram.arpa_writer import ZERO
from nextword.models.ngram.counts import WORD_BITS
from nextword.models.ngram.table import MAX_ORDER, Level, Table, find
from nextword.system import memory
from nextword.system.parallel import in_parallel
from nextword.text.compression import compression_of, decompressing
from nextword.text.numbering import Fields, Numbering
from nextword.text.options import Cutting, ReadingOptions
from nextword.text.refusals import refuse_unread
from nextword.text.tokenizer import BOS, EOS, UNK

LARGEST = 4_000_000_000  # bytes, unpacked
_PIECE = 1 << 19  # bytes read at a time
_BYTES_PER_ENTRY = 70  # at the peak of reading
_LONGEST_PREAMBLE = 10_000  # lines of another toolkit's remarks
_COUNT = re.compile(rb"ngram\s+(\d{1,3})\s*=\s*(\d{1,18})")
_NEWLINE = ord("\n")
_DIGIT_ZERO = ord("0")
_FLOAT32_MIN_LOG = -37  # log10: float32 loses precision not far below this
_FLOAT32_FROM = 50_000  # n-grams of the highest order: a smaller model keeps float64
_MINUS, _POINT = ((ord(mark) - _DIGIT_ZERO) % 256 for mark in "-.")
_WITHIN = np.tri(17, 16, -1, np.uint8) * np.uint8(255)  # for each length, a mask of that many bytes
_PLACES = np.array([0, 1e13, 0, *10.0 ** np.arange(12, -1, -1)])  # place values in -1.234567, times 1e13
_MARKERS = {marker.upper().encode(): marker.encode() for marker in (BOS, EOS, UNK)}


class _Entries(NamedTuple):
    """The lines of one section."""

    line: np.ndarray
    probability: np.ndarray  # log10
    weight: np.ndarray  # log10
    words: np.ndarray  # [n, entry]: ids, or for unigrams the words as bytes


class _Reader:
    def __init__(self, stream: BinaryIO, name: str, largest: int) -> None:
        self.stream = stream
        self.name = name
        self.largest = largest
        self.line = 0  # the number of the last line taken
        self.buffer = b""
        self.at = 0  # the offset of the buffer's first unread byte
        self.size = 0  # bytes read so far, after decompression

    def fault(self, cause: Message, line: int | None = None) -> Problem:
        return Problem(
            "bad_arpa", "%(name)s, line %(line)s: %(cause)s", name=self.name, line=str(line or self.line), cause=cause
        )

    def fill(self) -> bool:
        """Have some whole lines ready, unless the file has ended."""
        if self.at == len(self.buffer):
            self.buffer = self.stream.read(_PIECE)
            self.at = 0
            rest = self.stream.readline(_PIECE)
            self.buffer += rest
            self.size += len(self.buffer)
            if len(rest) == _PIECE:
                raise self.fault(message("the line is too long for an ARPA file."), self.line + 1)
            if self.size > self.largest:
                raise Problem(
                    "too_large", "%(name)s unpacks to over %(limit)s MB.", name=self.name, limit=self.largest // 10**6
                )
            if self.buffer and not self.buffer.endswith(b"\n"):
                self.buffer += b"\n"
        return bool(self.buffer)

    def next_line(self) -> bytes | None:
        """The next line that is not blank."""
        while self.fill():
            end = self.buffer.index(b"\n", self.at) + 1
            line = self.buffer[self.at : end].strip()
            self.at = end
            self.line += 1
            if line:
                return line.removeprefix(b"\xef\xbb\xbf")
        return None

    def entries(self, n: int, ids: Numbering | None) -> Iterator[_Entries]:
        """Parse up to the next line that starts with a backslash."""
        pieces = self._pieces()
        while batch := list(islice(pieces, 32)):
            yield from in_parallel(self.parse, [(text, line, n, ids) for text, line in batch])

    def _pieces(self) -> Iterator[tuple[bytes, int]]:
        """Yield the section in chunks of whole lines, each with the number of its first line."""
        while self.fill():
            end = self.buffer.find(b"\\", self.at)
            # A backslash starts a heading only if nothing but white space comes before it on its line.
            while end >= 0 and self.buffer[max(self.buffer.rfind(b"\n", 0, end), self.at - 1) + 1 : end].strip():
                end = self.buffer.find(b"\\", self.buffer.index(b"\n", end))
            stop = len(self.buffer) if end < 0 else max(self.buffer.rfind(b"\n", 0, end) + 1, self.at)
            text = self.buffer[self.at : stop]
            self.at = stop
            yield text, self.line + 1
            self.line += int(np.count_nonzero(np.frombuffer(text, np.uint8) == _NEWLINE))
            if end >= 0:
                return

    def parse(self, text: bytes, first_line: int, n: int, ids: Numbering | None) -> _Entries:
        fields = Fields(text, only_spaces_and_tabs=True)
        starts, ends = fields.starts, fields.ends
        first = np.append(0, starts.searchsorted(np.flatnonzero(fields.raw == _NEWLINE)))  # each line's first field
        width = np.diff(first)
        used = width.nonzero()[0]
        line = (first_line + used).astype(np.uint32)
        first, width = first[used], width[used]
        wrong = (width <= n) | (width > n + 2)
        if wrong.any():
            cause = message("expected a log probability, words (%(n)s) and perhaps a back-off weight.", n=n)
            raise self.fault(cause, line[wrong][0])
        probability = self._numbers(fields, first, line)
        weight = np.zeros(len(line))
        weighted = width == n + 2
        weight[weighted] = self._numbers(fields, first[weighted] + n + 1, line[weighted])
        wrong = (probability > 1e-6) | (weight > 29)
        if wrong.any():
            raise self.fault(
                message("the log probability is positive, or the back-off weight is huge."), line[wrong][0]
            )
        words = (first + np.arange(1, n + 1)[:, None]).ravel()
        if ids is None:
            return _Entries(line, probability, weight, np.array([fields.cut(starts[words], ends[words])], object))
        numbered = ids(fields, starts[words], ends[words])
        missing = np.sort(words[numbered < 0])[:1]
        if len(missing):
            word = excerpt(fields.cut(starts[missing], ends[missing])[0].decode(errors="replace"))
            raise self.fault(message("“%(word)s” is not among the unigrams.", word=word), line[first < missing][-1])
        return _Entries(line, probability, weight, numbered.reshape(n, -1))

    def _numbers(self, fields: Fields, which: np.ndarray, line: np.ndarray) -> np.ndarray:
        """Parse the fields `which`. Nearly all look like -1.234567, and are read in arrays. The rest go to `float`."""
        starts, ends = fields.starts[which], fields.ends[which]
        digits = fields.sixteen(starts) - np.uint8(_DIGIT_ZERO)
        digits &= _WITHIN.take(np.minimum(ends - starts, 16), axis=0)
        usual = (digits[:, 0] == _MINUS) & (digits[:, 2] == _POINT) & (ends - starts <= 16)
        digits[:, 0:3:2] = 0
        others = (digits > 9).view(np.uint64)
        numbers = np.einsum("ij,j", digits, _PLACES) / -1e13
        rest = np.flatnonzero(~usual | ((others[:, 0] | others[:, 1]) > 0))
        for at, field in zip(rest.tolist(), fields.cut(starts[rest], ends[rest]), strict=True):
            try:
                numbers[at] = value = float(field)
            except ValueError:
                value = math.nan
            if math.isnan(value):
                shown = excerpt(field.decode(errors="replace"))
                raise self.fault(message("“%(value)s” is not a number.", value=shown), line[at])
        return numbers


def read_arpa(path: Path, cutting: Cutting, name: str, largest: int = LARGEST) -> Table:
    with _opened(path, name, largest) as reader:
        return _read(reader, cutting)


@contextmanager
def _opened(path: Path, name: str, largest: int) -> Iterator[_Reader]:
    with path.open("rb") as raw:
        head = raw.peek(100)
        if head.startswith(b"mmap lm http"):  # KenLM's binary format
            refuse_unread(name, "", head)
        compression = compression_of(head)
        stream = decompressing(raw, compression) if compression else raw
        try:
            yield _Reader(stream, name, largest)
        except (OSError, EOFError, zlib.error, lzma.LZMAError):
            if not compression:
                raise
            raise Problem(
                "damaged", "%(name)s is damaged, or is not a valid %(kind)s file.", name=name, kind=compression
            ) from None


def is_arpa(path: Path) -> bool:
    """Whether `path` is an ARPA file, judged by its preamble alone."""
    with suppress(Problem), _opened(path, "", LARGEST) as reader:
        return bool(_preamble(reader))
    return False


def _preamble(reader: _Reader) -> Notes:
    notes = Notes()
    foreign = 0  # lines that are not Nextword's comments
    while (line := reader.next_line()) != b"\\data\\":
        if line is None or foreign > _LONGEST_PREAMBLE:
            raise Problem("bad_model", "%(name)s is neither a Nextword model nor an ARPA file.", name=reader.name)
        foreign += not notes.take(line.decode(errors="replace"))
    return notes


def _header(reader: _Reader) -> tuple[list[int], bytes | None]:
    """The number of n-grams that the header promises for each order, and the line after the header."""
    promised: list[int] = []
    while line := reader.next_line():
        match = _COUNT.fullmatch(line)
        if not match or int(match[1]) != len(promised) + 1:
            break
        promised.append(int(match[2]))
    if not 1 <= len(promised) <= MAX_ORDER:
        raise reader.fault(
            message("the header must give counts for orders 1 to n, with n at most %(most)s.", most=MAX_ORDER)
        )
    return promised, line


def _read(reader: _Reader, cutting: Cutting) -> Table:
    notes = _preamble(reader)
    promised, line = _header(reader)
    # A header that promises more than any file within the limit could hold is found out below.
    entries = sum(promised)
    if entries < reader.largest / 4:
        memory.require(entries * _BYTES_PER_ENTRY, message("Prune the model first."))

    sections: list[_Entries] = []
    ids = None
    for n, expected in enumerate([*promised, 0], 1):
        heading = b"\\%d-grams:" % n if n <= len(promised) else b"\\end\\"
        if line is None or line.lower() != heading:
            raise reader.fault(message("expected “%(text)s”.", text=heading.decode()))
        if n > len(promised):
            break
        parts = [reader.parse(b"", 0, n, ids), *reader.entries(n, ids)]
        section = _Entries(*(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True)))
        del parts
        line = reader.next_line()
        if len(section.line) != expected:
            raise reader.fault(
                message(
                    "the header promises %(expected)s n-grams of order %(n)s, but there are %(found)s.",
                    expected=expected,
                    n=n,
                    found=len(section.line),
                )
            )
        if ids is None:
            vocabulary, known = _vocabulary(reader, section, notes, cutting)
            section = section._replace(words=np.array([[known[word] for word in section.words[0]]], np.int32))
            # Some toolkits list </s> twice. KenLM takes the first.
            repeated_eos = np.flatnonzero(section.words[0] == vocabulary.eos)[1:]
            section = _Entries(*(np.delete(field, repeated_eos, -1) for field in section))
            ids = Numbering(partial(_looked_up, known), 4 * len(known))
        sections.append(section)
    while len(sections) > 1 and not len(sections[-1].line):
        sections.pop()
    return _assemble(reader, sections, vocabulary, notes.unseen_context)


def _vocabulary(
    reader: _Reader, unigrams: _Entries, notes: Notes, cutting: Cutting
) -> tuple[Vocabulary, dict[bytes, int]]:
    listed = unigrams.words[0].tolist()
    aliases = {upper: lower for upper, lower in _MARKERS.items() if lower not in listed}
    encoding = _encoding_of(listed)
    # Text is split at all of Unicode's spaces, so a word with one inside can never be typed.
    spelling = {
        word: re.sub(r"\s", _visible, aliases.get(word, word).decode(encoding, "backslashreplace")) for word in listed
    }
    if EOS not in spelling.values():
        raise reader.fault(message("the unigrams have no </s>."))
    words = sorted({BOS, UNK, *spelling.values()})
    number = {word: at for at, word in enumerate(words)}
    ids = {marker.encode(): number[marker] for marker in (BOS, UNK)}
    return notes.vocabulary(words, cutting), ids | {word: number[spelt] for word, spelt in spelling.items()}


def _visible(space: re.Match[str]) -> str:
    return f"␣{ord(space[0]):x}"


def _encoding_of(words: list[bytes]) -> str:
    """To KenLM a word is any bytes. One that cannot be decoded is kept, under escapes, and the rest still work."""
    data = b"\n".join(words)
    with suppress(UnicodeError):
        return data.decode() and "utf-8"
    from nextword.text.document import Document

    with suppress(Problem):
        return Document("", data, ReadingOptions()).find_encoding()
    return "utf-8"


def _assemble(reader: _Reader, sections: list[_Entries], vocabulary: Vocabulary, unseen_context: float) -> Table:
    """Number the n-grams order by order. A context that the file leaves out is added, with its backed-off value."""
    tiny = any(_underflows_float32(each.probability) or _underflows_float32(each.weight) for each in sections)
    real = np.float64 if tiny or len(sections[-1].line) < _FLOAT32_FROM else np.float32
    prefixes = [section.words[0].astype(np.int64) for section in sections]  # the id of each entry's first n words
    levels: list[Level] = []
    added: list[list[list[int]]] = []
    weight = np.ones(1, real)
    for n, section in enumerate(sections, 1):
        if n > 1:
            for longer in range(n - 1, len(sections)):
                prefixes[longer] = prefixes[longer] << WORD_BITS | sections[longer].words[n - 1]
        order = prefixes[n - 1].argsort()
        listed = prefixes[n - 1][order]
        twice = np.flatnonzero(listed[1:] == listed[:-1])
        if twice.size:
            raise reader.fault(
                message("this n-gram is listed twice."), section.line[order[twice[0] : twice[0] + 2]].max()
            )
        keys, missing = (np.arange(len(vocabulary)), []) if n == 1 else _number_prefixes(listed, prefixes, sections, n)
        at = slice(None) if len(keys) == len(listed) else keys.searchsorted(listed)
        probability = np.zeros(len(keys), real)
        probability[at] = _linear(np.minimum(section.probability, 0)[order])
        next_weight = np.full(len(keys), unseen_context, real)
        next_weight[at] = _linear(section.weight[order])
        levels.append(Level(keys, probability, weight))
        weight = next_weight
        added.append(missing)
    levels[0].probability[vocabulary.bos] = 0
    model = Table(vocabulary, levels, unseen_context=unseen_context)
    for missing in added:
        for gram in missing:
            _back_off(model, gram)
    return model


def _underflows_float32(logs: np.ndarray) -> bool:
    return bool(((logs < _FLOAT32_MIN_LOG) & (logs > ZERO)).any())


def _number_prefixes(
    listed: np.ndarray, prefixes: list[np.ndarray], sections: list[_Entries], n: int
) -> tuple[np.ndarray, list[list[int]]]:
    """Turn the longer entries' keys at order `n` into ids. Returns that order's keys, and the n-grams added to it."""
    orders = [keys.argsort() for keys in prefixes[n:]]
    wanted = [keys[order] for keys, order in zip(prefixes[n:], orders, strict=True)]
    places = [find(listed, keys) for keys in wanted]
    missing: dict[int, list[int]] = {}
    for section, order, keys, (_, found) in zip(sections[n:], orders, wanted, places, strict=True):
        missing.update(zip(keys[~found].tolist(), section.words[:n, order[~found]].T.tolist(), strict=True))
    if missing:
        listed = np.sort(np.concatenate([listed, np.fromiter(missing, np.int64)]))
        places = [find(listed, keys) for keys in wanted]
    for ids, order, (at, _) in zip(prefixes[n:], orders, places, strict=True):
        ids[order] = at
    return listed, list(missing.values())


def _back_off(model: Table, gram: list[int]) -> None:
    """Give an added n-gram the probability that backing off would have."""
    scale = 1.0
    rest = gram
    while True:
        context = model.locate(rest[:-1])
        scale *= model.unseen_context if context is None else float(model.levels[len(rest) - 1].weight[context])
        rest = rest[1:]
        at = model.locate(rest)
        if at is not None:
            probability = min(scale * float(model.levels[len(rest) - 1].probability[at]), 1.0)
            model.levels[len(gram) - 1].probability[model.locate(gram)] = probability
            return


def _linear(logs: np.ndarray) -> np.ndarray:
    return np.where(logs > ZERO, np.exp(logs * np.log(10)), 0)


def _looked_up(known: dict[bytes, int], fields: Fields, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each field's id, or -1 for a word that is no unigram."""
    return np.fromiter(map(known.get, fields.cut(starts, ends), repeat(-1)), np.int32, len(starts))
