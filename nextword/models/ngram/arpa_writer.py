"""Writing the ARPA text format, as strictly as KenLM reads it."""

from collections.abc import Iterator

import numpy as np

from nextword.models.ngram.arpa_notes import comments
from nextword.models.ngram.table import Level, Table, unpack

ZERO = -99.0  # the format's stand-in for log 0
_BATCH_SIZE = 1 << 13  # n-grams: joining them holds the GIL, which other threads wait for


def arpa_text(table: Table) -> Iterator[bytes]:
    levels = table.levels
    words = np.array(table.vocabulary.words, object)
    if len(levels) == 1:  # KenLM reads no model without a section of bigrams, though it may be empty
        levels = [*levels, Level(np.empty(0, np.int64), np.empty(0), np.full(len(words), 1.0))]
    yield "".join(line + "\n" for line in comments(table.vocabulary, table.normalised)).encode()
    yield b"\\data\\\n" + b"".join(b"ngram %d=%d\n" % (n, len(level.keys)) for n, level in enumerate(levels, 1))
    for n, level in enumerate(levels, 1):
        yield b"\n\\%d-grams:\n" % n
        for start in range(0, len(level.keys), _BATCH_SIZE):
            part = np.arange(start, min(start + _BATCH_SIZE, len(level.keys)))
            columns = [words[column].tolist() for column in unpack([below.keys for below in levels[:n]], part)]
            fields = [_logs(np.minimum(level.probability[part], 1)), map(" ".join, zip(*columns, strict=True))]
            if n < len(levels):
                fields.append(_logs(levels[n].weight[part]))
            yield ("\n".join(map("\t".join, zip(*fields, strict=True))) + "\n").encode()
    yield b"\n\\end\\\n"


def _logs(values: np.ndarray) -> list[str]:
    distinct, which = np.unique(values, return_inverse=True)  # weights repeat a great deal
    logs = np.log10(distinct.astype(np.float64), out=np.full(len(distinct), ZERO), where=distinct > 0)
    return np.array([f"{log:.8g}" for log in logs.tolist()], object)[which].tolist()
