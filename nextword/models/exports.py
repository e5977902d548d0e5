"""Writing a model in the format that a name's suffix asks for."""

import gzip
import os
import re
from collections.abc import Iterable
from pathlib import Path

from nextword.interface.messages import Problem
from nextword.models import storage
from nextword.models.base import Model, no_arpa, no_vectors
from nextword.models.kinds import KINDS
from nextword.models.vectors import Vectors
from nextword.results import Training
from nextword.system import container
from nextword.system.files import atomic_write

SUFFIXES = (".arpa", ".arpa.gz", ".vec", ".nextword")


def suffix_of(name: str) -> str | None:
    return next((suffix for suffix in SUFFIXES if name.lower().endswith(suffix)), None)


def suffixes_for(kind: str, beyond_arpa: bool = False) -> tuple[str, ...]:
    """The formats of a kind of model. `beyond_arpa` means a base that is not an n-gram model, or no end mark."""
    return ".nextword", *(suffix for suffix in KINDS[kind].exports if not (beyond_arpa and ".arpa" in suffix))


def check_exportable(path: Path, kind: str, on_other_kind: bool) -> None:
    """Refuse, before training, a format or a destination that the model could not be written to."""
    suffix = suffix_of(path.name) or ".nextword"
    if suffix not in suffixes_for(kind, on_other_kind):
        raise no_vectors() if suffix == ".vec" else no_arpa()
    check_destination(path)


def check_destination(path: Path) -> None:
    """Refuse, before any work, what could not be written or would replace something that is not a model."""
    folder = path.resolve().parent
    if path.is_dir() or not folder.is_dir():
        raise Problem(
            "bad_output", "%(name)s cannot be written: it is a folder, or its folder does not exist.", name=str(path)
        )
    if path.exists() and not path.is_file():  # a pipe or a device
        return
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise Problem("bad_output", "%(name)s cannot be written: it or its folder is read-only.", name=str(path))
    if path.exists() and path.stat().st_size and not holds_model(path):
        raise Problem(
            "bad_output", "%(name)s is not a model, and would be overwritten. Choose another name.", name=str(path)
        )


def holds_model(path: Path) -> bool:
    if container.is_container(path):
        return True
    from nextword.models.ngram.arpa_reader import is_arpa

    with path.open("rb") as stream:
        vectors = re.match(rb"\d+ \d+\n(\S+( -?\d[\d.e+-]*)+|$)", stream.read(1000))
    return bool(vectors and path.suffix.lower() == ".vec") or is_arpa(path)


def export(model: Model, path: Path, training: Training | None, never: list[str]) -> None:
    """A name without one of the suffixes gets a model file."""
    check_destination(path)
    suffix = suffix_of(path.name)
    if suffix in (None, ".nextword"):
        storage.save(path, model, training, never)
        return
    pieces = exported(model, suffix)
    with atomic_write(path) as stream:
        stream.writelines(pieces)


def exported(model: Model, suffix: str) -> Iterable[bytes]:
    """The bytes of an `.arpa`, `.arpa.gz` or `.vec` file, in pieces."""
    if suffix == ".vec":
        return Vectors(model).word2vec_text()
    pieces = model.arpa_text()
    # gzip members may follow one another, and every reader joins them.
    return (gzip.compress(piece, 3, mtime=0) for piece in pieces) if suffix.endswith(".gz") else pieces
