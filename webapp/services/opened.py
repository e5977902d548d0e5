"""Items' files, opened once in each web process."""

import json
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import msgspec

from nextword import LanguageModel
from nextword.corpus.corpus import Corpus, load_corpus
from nextword.evaluation.rowsheet import Rowsheet, load_rowsheet
from nextword.evaluation.scoresheet import Scoresheet, load_scoresheet
from nextword.interface.messages import Problem, excerpt
from nextword.models import storage
from nextword.privacy.wishes import Found
from nextword.results import Sample
from webapp.services import screening
from webapp.services.installation import Installation
from webapp.services.items import Item
from webapp.services.records import CorpusAccount

T = TypeVar("T")
_MOST_OPEN = 96  # each holds its vocabulary; the arrays are mapped, and the system pages them out
_open: OrderedDict[Path, Any] = OrderedDict()
_lock = Lock()


def _cached(home: Installation, item: Item, load: Callable[[Path, str], T]) -> T:
    item.require_ready()
    path = home.blobs.root / item.result
    with _lock:
        if path in _open:
            _open.move_to_end(path)
            return _open[path]
    loaded = load(path_of(home, item), excerpt(item.name))
    with _lock:
        _open[path] = loaded
        if len(_open) > _MOST_OPEN:
            _open.popitem(last=False)
    return loaded


def path_of(home: Installation, item: Item) -> Path:
    item.require_ready()
    try:
        (path := home.blobs.path(item.result)).stat()
    except FileNotFoundError:
        raise Problem(
            "damaged_file", "The file of “%(name)s” is missing from storage.", name=excerpt(item.name)
        ) from None
    return path


def close_deleted() -> None:
    """A mapped file keeps its place on disk until it is closed."""
    with _lock:
        for path in [path for path in _open if not path.exists()]:
            del _open[path]


def _load_model(path: Path, name: str) -> LanguageModel:
    return LanguageModel(*storage.load(path, name))


def model(home: Installation, item: Item) -> LanguageModel:
    """A guest gets the screened copy, here and from `model_file`."""
    return _cached(home, screening.served(home, item), _load_model)


def model_file(home: Installation, item: Item) -> Path:
    return path_of(home, screening.served(home, item))


def _load_corpus(path: Path, name: str) -> tuple[Corpus, CorpusAccount]:
    tokens, about = load_corpus(path, name)
    return tokens, msgspec.convert(about, CorpusAccount)


def corpus(home: Installation, item: Item) -> tuple[Corpus, CorpusAccount]:
    return _cached(home, item, _load_corpus)


def scoresheet(home: Installation, item: Item) -> Scoresheet:
    return _cached(home, item, load_scoresheet)


def rowsheet(home: Installation, item: Item) -> Rowsheet:
    return _cached(home, item, load_rowsheet)


def report(home: Installation, item: Item) -> Any:
    """As JSON has it, for its page."""
    return json.loads(path_of(home, item).read_bytes())


def notes(home: Installation, item: Item) -> dict[str, Found]:
    return msgspec.json.decode(home.blobs.path(item.notes).read_bytes(), type=dict[str, Found])


def samples(home: Installation, item: Item) -> list[Sample]:
    """A running network's latest predictions."""
    if not (name := (item.progress or {}).get("samples")):
        return []
    try:
        return msgspec.json.decode(home.blobs.path(name).read_bytes(), type=list[Sample])
    except FileNotFoundError:
        return []
