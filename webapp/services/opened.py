"""Items' files, opened once in each web process."""

import json
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from webapp.lm import modelfile
from webapp.lm.corpus import Corpus, load_corpus
from webapp.lm.predictor import Predictor
from webapp.lm.scoresheet import Scoresheet, load_scoresheet
from webapp.messages import Problem, excerpt
from webapp.services import screening
from webapp.services.installation import Installation
from webapp.services.items import Item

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


def _load_model(path: Path, name: str) -> tuple[Predictor, dict[str, Any]]:
    model, about = modelfile.load(path, name)
    if "held_out" in about and not model.normalised:
        about["held_out"]["measure"] = "score"
    return Predictor(model), about


def predictor(home: Installation, model: Item) -> Predictor:
    """A guest gets the screened copy, here and from all that follows."""
    return _cached(home, screening.served(home, model), _load_model)[0]


def model_file(home: Installation, model: Item) -> Path:
    return path_of(home, screening.served(home, model))


def about_model(home: Installation, model: Item) -> dict[str, Any]:
    return _cached(home, screening.served(home, model), _load_model)[1]


def corpus(home: Installation, item: Item) -> tuple[Corpus, dict[str, Any]]:
    return _cached(home, item, load_corpus)


def scoresheet(home: Installation, item: Item) -> Scoresheet:
    return _cached(home, item, load_scoresheet)


def report(home: Installation, item: Item) -> dict[str, Any]:
    return json.loads(path_of(home, item).read_bytes())


def notes(home: Installation, item: Item) -> dict[str, Any]:
    return json.loads(home.blobs.path(item.notes).read_bytes())


def samples(home: Installation, model: Item) -> list[dict[str, Any]]:
    """A running network's latest predictions."""
    try:
        return json.loads(home.blobs.path(name).read_bytes()) if (name := (model.progress or {}).get("samples")) else []
    except FileNotFoundError:
        return []
