"""Saving, opening and exporting models."""

import gzip
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from webapp.files import atomic_write
from webapp.lm import container
from webapp.lm.model import Model
from webapp.lm.ngram.table import NgramModel
from webapp.lm.vocabulary import Vocabulary
from webapp.messages import Problem
from webapp.text.tokenizer import Tokenizer

_CLASSES = {"ngram": "ngram.table.NgramModel", "nnlm": "neural.model.NeuralModel", "mix": "neural.mixture.MixtureModel"}
EXPORTS = (".arpa", ".arpa.gz", ".vec", ".nextword")


def save(path: Path, model: Model, about: dict[str, Any]) -> None:
    description, arrays = model.stored()
    whole = {"kind": model.kind, "vocabulary": model.vocabulary.description, "model": description, "about": about}
    container.write(path, "model", whole, {**model.vocabulary.arrays, **arrays})


def load(path: Path, name: str, *, verify: bool = False) -> tuple[Model, dict[str, Any]]:
    """Map a model file. Returns the model and what was saved about it. `verify` compares the checksum."""
    whole, arrays = container.read(path, "model", verify=verify, name=name)
    with container.damage(name):
        module, _, kind = _CLASSES[whole["kind"]].rpartition(".")
        model_class = getattr(import_module(f"webapp.lm.{module}"), kind)
        return model_class(Vocabulary(whole["vocabulary"], arrays), whole["model"], arrays), whole["about"]


def open_any(path: Path, name: str, tokenizer: Tokenizer | None, *, verify: bool, largest: int | None = None) -> Model:
    """Open a model file or an ARPA file. `tokenizer` is for the second, which does not record its own."""
    if container.is_container(path):
        return load(path, name, verify=verify)[0]
    from webapp.lm.ngram.arpa_reader import LARGEST, read_arpa

    return read_arpa(path, tokenizer or Tokenizer("space"), name, largest or LARGEST)


def check(model: Model, name: str) -> None:
    """A checksum shows that a file is whole, not that Nextword wrote it. This shows that it is safe to query."""
    with container.damage(name):
        model.vocabulary.check()
        model.check()


def suffix_of(name: str) -> str | None:
    return next((suffix for suffix in EXPORTS if name.lower().endswith(suffix)), None)


def export(model: Model, suffix: str, path: Path, about: dict[str, Any]) -> None:
    if suffix == ".nextword":
        save(path, model, about)
        return
    pieces = exported(model, suffix)
    with atomic_write(path) as stream:
        stream.writelines(pieces)


def exported(model: Model, suffix: str) -> Iterable[bytes]:
    """The bytes of an `.arpa`, `.arpa.gz` or `.vec` file, in pieces."""
    if suffix == ".vec":
        from webapp.lm.neural.vectors import Vectors

        return Vectors(model).word2vec_text()
    if not isinstance(model, NgramModel):
        raise Problem(
            "not_available", "Only an n-gram model can be written as ARPA. This one’s word vectors export as .vec."
        )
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
