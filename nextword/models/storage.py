"""Saving and opening models."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from nextword.corpus.vocabulary import Description, Vocabulary
from nextword.models import kinds
from nextword.models.base import Model, Stored
from nextword.results import Training
from nextword.system import container
from nextword.system.files import unreadable
from nextword.text.options import Cutting


class Opened(NamedTuple):
    model: Model
    training: Training | None = None
    never: Sequence[str] = ()


class _File(msgspec.Struct):
    kind: str
    vocabulary: Description
    model: Any
    about: Any  # a `Training`, or empty
    never: list[str] = []


def save(path: Path, model: Model, training: Training | None, never: list[str]) -> None:
    description, arrays = model.stored()
    whole = _File(model.kind, model.vocabulary.description, description, training or {}, never)
    container.write(path, "model", whole, {**model.vocabulary.arrays, **arrays})


def load(path: Path, name: str, cutting: Cutting | None = None, largest: int | None = None) -> Opened:
    """Map a model file, or read an ARPA file of at most `largest` bytes. `cutting` is how that one tokenises text."""
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):
            return _from_pipe(path, name, cutting, largest)
        if container.is_container(path):
            return _mapped(path, name)
        from nextword.models.ngram.arpa_reader import LARGEST, read_arpa
        from nextword.models.ngram.model import NgramModel

        return Opened(NgramModel(read_arpa(path, cutting or Cutting(), name, largest or LARGEST)))
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise unreadable(path, error) from None


def _from_pipe(path: Path, name: str, cutting: Cutting | None, largest: int | None) -> Opened:
    """A pipe cannot be reread or mapped, so load a temporary copy. The map stays valid once the copy is deleted."""
    import shutil
    import tempfile

    with path.open("rb") as pipe, tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(pipe, copy, 1 << 20)
        copy.flush()
        return load(Path(copy.name), name, cutting, largest)


def _mapped(path: Path, name: str) -> Opened:
    description, arrays, version = container.read(path, "model", name=name)
    with container.damage(name):
        whole = msgspec.convert(description, _File)
        vocabulary = Vocabulary(whole.vocabulary, arrays)
        stored = Stored(whole.model, arrays)
        if version == 1:
            from nextword.models.upgrades import from_format_1

            model = from_format_1(whole.kind, vocabulary, stored)
        elif version == 2 and whole.kind == "based":
            from nextword.models.upgrades import based_from_format_2

            model = based_from_format_2(vocabulary, stored, "vocabulary" in whole.about.get("options", ()))
        else:
            model = kinds.model_class(whole.kind).restore(vocabulary, stored)
        training = msgspec.convert(whole.about, Training) if whole.about else None
        if training and training.held_out and not model.normalised:
            training.held_out.measure = "score"
        return Opened(model, training, whole.never)


def check(model: Model, name: str) -> None:
    """A checksum shows that a file is whole, not that Nextword wrote it. This shows that it is safe to query."""
    with container.damage(name):
        container.require(model.kind in kinds.KINDS or model.kind in ("based", "written"))
        model.vocabulary.check()
        model.check()
