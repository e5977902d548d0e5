"""The benchmarks' texts."""

import gzip
from pathlib import Path

import numpy as np

import nextword
from benchmarks.harness import NEXTWORD, WORK, process
from nextword.corpus.corpus import Corpus
from nextword.text.tokenizer import Tokenizer

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")  # Debian's dict-gcide


def text_of(path: Path, tokens: str = "word") -> str:
    return nextword.read(path, tokens=tokens).prose


def corpus_of(text: str, tokens: str = "word") -> Corpus:
    return Corpus.of(Tokenizer(tokens), Tokenizer(tokens).tokenize(text))


def tokenised(name: str, *files: Path) -> Path:
    if not (path := WORK / f"{name}.txt").exists():
        process("sh", "-c", f'"$0" tokenize "$@" > "{path}.part" && mv "{path}.part" "{path}"', NEXTWORD, *files)
    return path


def ten_million(data: Path) -> Path:
    """A dictionary and nine novels, tokenised, cut to ten million tokens."""
    if not (path := WORK / "ten-million.txt").exists():
        (raw := WORK / "gcide-raw.txt").write_text(gzip.decompress(GCIDE.read_bytes()).decode("latin-1"))
        lines = tokenised("all", *sorted((data / "books").glob("*.txt")), raw).read_text().splitlines(keepends=True)
        enough = np.cumsum([line.count(" ") + 1 for line in lines]).searchsorted(10_000_000)
        path.write_text("".join(lines[:enough]))
    return path
