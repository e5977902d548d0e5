"""Saving, opening and exporting models."""

import gzip
import os
import re
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from webapp.files import atomic_write
from webapp.lm import container
from webapp.lm.model import Model
from webapp.lm.ngram.arpa_notes import Cutting
from webapp.lm.ngram.table import NgramModel
from webapp.lm.vocabulary import Vocabulary
from webapp.messages import Problem

_CLASSES = {"ngram": "ngram.table.NgramModel", "nnlm": "neural.model.NeuralModel", "mix": "neural.mixture.MixtureModel"}
EXPORTS = (".arpa", ".arpa.gz", ".vec", ".nextword")


def save(path: Path, model: Model, about: dict[str, Any]) -> None:
    description, arrays = model.stored()
    whole = {"kind": model.kind, "vocabulary": model.vocabulary.description, "model": description, "about": about}
    container.write(path, "model", whole, {**model.vocabulary.arrays, **arrays})


def load(path: Path, name: str) -> tuple[Model, dict[str, Any]]:
    """Map a model file. Returns the model and what was saved about it."""
    whole, arrays = container.read(path, "model", name=name)
    with container.damage(name):
        module, _, kind = _CLASSES[whole["kind"]].rpartition(".")
        model_class = getattr(import_module(f"webapp.lm.{module}"), kind)
        return model_class(Vocabulary(whole["vocabulary"], arrays), whole["model"], arrays), whole["about"]


def open_any(path: Path, name: str, cutting: Cutting | None = None, *, largest: int | None = None) -> Model:
    """Open a model file or an ARPA file. `cutting` is for the second."""
    if container.is_container(path):
        return load(path, name)[0]
    from webapp.lm.ngram.arpa_reader import LARGEST, read_arpa

    return read_arpa(path, cutting or Cutting(), name, largest or LARGEST)


def check(model: Model, name: str) -> None:
    """A checksum shows that a file is whole, not that Nextword wrote it. This shows that it is safe to query."""
    with container.damage(name):
        model.vocabulary.check()
        model.check()


def suffix_of(name: str) -> str | None:
    return next((suffix for suffix in EXPORTS if name.lower().endswith(suffix)), None)


def check_destination(path: Path, suffix: str, kind: str) -> None:
    """Refuse, before any work, what could not be written or would replace something that is not a model."""
    _check_exportable(suffix, kind)
    folder = path.resolve().parent
    if path.is_dir() or not folder.is_dir():
        raise Problem(
            "bad_output", "%(name)s cannot be written: it is a folder, or its folder does not exist.", name=str(path)
        )
    if path.exists() and not path.is_file():  # a pipe or a device
        return
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise Problem("bad_output", "%(name)s cannot be written: it or its folder is read-only.", name=str(path))
    if path.exists() and path.stat().st_size and not _holds_model(path):
        raise Problem(
            "bad_output", "%(name)s is not a model, and would be overwritten. Choose another name.", name=str(path)
        )


def _holds_model(path: Path) -> bool:
    if container.is_container(path):
        return True
    from webapp.lm.ngram.arpa_reader import is_arpa

    with path.open("rb") as stream:
        vectors = re.match(rb"\d+ \d+\n(\S+( -?\d[\d.e+-]*)+|$)", stream.read(1000))
    return bool(vectors and path.suffix.lower() == ".vec") or is_arpa(path)


def _check_exportable(suffix: str, kind: str) -> None:
    if suffix.startswith(".arpa") and kind != "ngram":
        raise Problem(
            "not_available", "Only an n-gram model can be written as ARPA. This one’s word vectors export as .vec."
        )
    if suffix == ".vec" and kind == "ngram":
        raise Problem("not_available", "An n-gram model has no word vectors. Train a neural model or a mixture.")


def export(model: Model, suffix: str, path: Path, about: dict[str, Any]) -> None:
    check_destination(path, suffix, model.kind)
    if suffix == ".nextword":
        save(path, model, about)
        return
    pieces = exported(model, suffix)
    with atomic_write(path) as stream:
        stream.writelines(pieces)


def exported(model: Model, suffix: str) -> Iterable[bytes]:
    """The bytes of an `.arpa`, `.arpa.gz` or `.vec` file, in pieces."""
    _check_exportable(suffix, model.kind)
    if suffix == ".vec":
        from webapp.lm.neural.vectors import Vectors

        return Vectors(model).word2vec_text()
    assert isinstance(model, NgramModel)
    from webapp.lm.ngram.arpa_writer import arpa_text

    # gzip members may follow one another, and every reader joins them.
    return (
        (gzip.compress(piece, 3, mtime=0) for piece in arpa_text(model)) if suffix.endswith(".gz") else arpa_text(model)
    )


def describe(model: Model) -> dict[str, Any]:
    """What a model is and what it fitted."""
    vocabulary = model.vocabulary
    facts: dict[str, Any] = {
        "kind": model.kind,
        "tokens": vocabulary.tokenizer.mode,
        "vocabulary_size": vocabulary.size,
    }
    ngram: Any = getattr(model, "ngram", model)
    network: Any = getattr(model, "network", model)
    if isinstance(ngram, NgramModel):
        facts |= {"order": ngram.order, "smoothing": ngram.smoothing}
        facts["orders"] = [
            {
                "order": n,
                "ngrams": len(level.keys),
                "bytes": sum(array.nbytes for array in level.arrays().values()),
                "fitted": {name: value[:12] if isinstance(value, list) else value for name, value in fitted.items()},
            }
            for n, (level, fitted) in enumerate(zip(ngram.levels, ngram.fitted, strict=True), 1)
        ]
    if hasattr(network, "shape"):
        facts["network"] = {**network.shape._asdict(), "weights": sum(array.size for array in network.weights.values())}
    return facts
