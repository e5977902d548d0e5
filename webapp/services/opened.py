"""Items' files, opened once in each web process."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
import psutil

from nextword import LanguageModel
from nextword.api.files import Corpus, Rowsheet, Scoresheet, load_corpus, load_rowsheet, load_scoresheet, storage
from nextword.api.options import Account
from nextword.interface.messages import Problem, excerpt
from nextword.results import Sample
from nextword.system import container, scope
from nextword.system.lru import LruCache
from nextword.system.parallel import release_freed_memory
from webapp.services import learned, screening, submission, uploads, work
from webapp.services.installation import Installation
from webapp.services.items import Item
from webapp.services.records import CorpusAccount
from webapp.services.workspaces import Caller
from webapp.store import schema

T = TypeVar("T")
_LEAST = 500_000  # bytes that an open file counts for, so that their descriptors are bounded too
_BYTES_A_WORD = 150  # of a corpus, once it has been searched
_BYTES_A_PHRASE = 120  # of an account, besides its characters


class _Open(NamedTuple):
    path: Path
    identity: tuple[int, int] | None
    content: Any

    @property
    def is_current(self) -> bool:
        """Whether the file is the same as when it was opened. Reading a map past a cut end would kill the process."""
        return self.identity is not None and self.identity == _identity(self.path)


_open: LruCache[_Open] = LruCache(0)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size


def _load_or_fetch_again(home: Installation, item: Item, blob: str, load: Callable[[Path, str], T]) -> T:
    """Load a blob. If this machine's copy is damaged and the bucket has the original, fetch that and try once more."""
    try:
        return load(_present(home, item, blob), excerpt(item.name))
    except Problem as problem:
        if problem.code != "damaged_file" or not home.blobs.forget_copy(blob):
            raise
        return load(_present(home, item, blob), excerpt(item.name))


def _loaded(home: Installation, item: Item, blob: str, load: Callable[[Path, str], T]) -> T:
    """Load a blob. A damaged built-in item or screened copy is queued again, since no person could ask for that."""
    item.require_ready()
    try:
        return _load_or_fetch_again(home, item, blob, load)
    except Problem as problem:
        if problem.code != "damaged_file" or not (item.builtin or item.task == "screen"):
            raise
    as_it_was = schema.items.c.attempt == item.attempt, schema.items.c.state == "ready"
    submission.resubmit(home, Caller(item.workspace, None), item, item.options, *as_it_was)
    raise Problem(
        "damaged_file",
        "“%(name)s” was damaged, and is being made again. Try again in a moment.",
        name=excerpt(item.name),
    )


def _present(home: Installation, item: Item, blob: str) -> Path:
    with suppress(FileNotFoundError):
        path = home.blobs.path(blob)
        if path.exists():
            return path
    raise Problem("damaged_file", "The file of “%(name)s” is missing from storage.", name=excerpt(item.name))


def _cache_bytes(home: Installation) -> int:
    """Three quarters of the setting, which bounds both what open files hold and the pages that they have mapped."""
    return home.settings.open_bytes * 3 // 4


def _cached(
    home: Installation, item: Item, load: Callable[[Path, str], T], size: Callable[[T], int], blob: str | None = None
) -> T:
    """Open the item's result, or `blob`, through the LRU cache. `size` gives the bytes that it holds beside its map."""
    blob = blob or item.result
    path = home.blobs.root / blob
    found = _open.get(path)
    if found and found.is_current:
        return found.content
    if not item.builtin:  # no one visitor should pay for opening what all of them use
        work.charge.get()(work.to_open(item))
    content = _loaded(home, item, blob, load)
    _open.most = _cache_bytes(home)
    entry = _Open(path, _identity(path), content)
    return _open.put(path, entry, max(size(content), _LEAST)).content


def tidy(home: Installation) -> None:
    """A mapped file keeps its place on disk until it is closed, and its pages in the process until they are let go."""
    _open.drop(lambda each: not each.is_current)
    mapped = getattr(psutil.Process().memory_info(), "shared", 0)  # this includes the libraries' pages
    if mapped > _cache_bytes(home):
        container.release_pages()
    release_freed_memory()


class _Revised(Generic[T]):
    """A file's content as it is stored, and a cache of that content with its latest revision's changes."""

    def __init__(self, stored: T) -> None:
        self.stored = stored
        self._latest: tuple[object, T] | None = None
        self._making = threading.Lock()

    def at(self, revision: object, make: Callable[[], T]) -> T:
        with self._making:
            if not self._latest or self._latest[0] != revision:
                self._latest = revision, make()
            return self._latest[1]


def _stored_model(home: Installation, served: Item) -> _Revised[LanguageModel]:
    def load(path: Path, name: str) -> _Revised[LanguageModel]:
        with container.damage(name):
            container.require(container.is_container(path))
        with scope.within(scope.of_workspace(served.workspace)):  # its prompt is its owner's, whoever opens it
            return _Revised(LanguageModel(*storage.load(path, name)))

    return _cached(home, served, load, lambda loaded: loaded.stored.predictor.most_bytes)


def model(home: Installation, item: Item) -> LanguageModel:
    """The model, with the texts that it has learned since training. A guest gets the screened copy, which has none."""
    served = screening.served(home, item)
    revised = _stored_model(home, served)
    revision = learned.revision_for(home, item) if served is item else item.revision
    if revision == item.revision and item.never is None:
        return revised.stored

    def make() -> LanguageModel:
        writings = learned.writings(home, str(item.parent), item.revision, revision)
        return revised.stored.with_learned(writings, revised.stored.never if item.never is None else item.never)

    return revised.at((revision, item.never), make)


def model_file(home: Installation, item: Item) -> Path:
    """The model's file as it was trained, checked for damage. A guest gets the screened copy's."""
    served = screening.served(home, item)
    _stored_model(home, served)
    return _present(home, served, served.result)


def is_as_stored(home: Installation, item: Item) -> bool:
    """Whether `model_file` has all that the caller may know of the model."""
    return screening.is_screened(item) or model(home, item) is _stored_model(home, item).stored


def _load_corpus(path: Path, name: str) -> tuple[_Revised[Corpus], CorpusAccount]:
    tokens, about = load_corpus(path, name)
    return _Revised(tokens), msgspec.convert(about, CorpusAccount)


def _stored_corpus(home: Installation, item: Item) -> tuple[_Revised[Corpus], CorpusAccount]:
    return _cached(home, item, _load_corpus, lambda loaded: len(loaded[0].stored.vocabulary) * _BYTES_A_WORD)


def corpus_account(home: Installation, item: Item) -> CorpusAccount:
    """The account of how the corpus's files were read."""
    return _stored_corpus(home, item)[1]


def corpus(home: Installation, item: Item) -> Corpus:
    """The tokens of the corpus's files and of its learned texts."""
    revised = _stored_corpus(home, item)[0]
    tokens = replace(revised.stored, written={})
    return revised.at(item.revision, lambda: tokens.extended(learned.writings(home, item.id, 0, item.revision)))


def scoresheet(home: Installation, item: Item) -> Scoresheet:
    return _cached(home, item, load_scoresheet, lambda _: 2 * item.result_bytes)  # its texts become strings


def rowsheet(home: Installation, item: Item) -> Rowsheet:
    return _cached(home, item, load_rowsheet, lambda _: 0)


def _load_json(path: Path, name: str) -> Any:
    with container.damage(name):
        return json.loads(path.read_bytes())


def report(home: Installation, item: Item) -> Any:
    """A report's result as plain JSON values, for its page."""
    return _loaded(home, item, item.result, _load_json)


def _load_account(path: Path, name: str) -> Account:
    with container.damage(name):
        return msgspec.json.decode(path.read_bytes(), type=Account)


def _size_of(account: Account) -> int:
    return sum(_BYTES_A_PHRASE + 2 * len(phrase) for phrase, _times in account.phrases + account.waiting)


def account(home: Installation, copy: Item) -> Account | None:
    """What a screened copy has of the text. None while a damaged one is made again."""
    with suppress(Problem):
        return _cached(home, copy, _load_account, _size_of, copy.notes)
    return None


def upload(home: Installation, item: Item) -> Iterator[uploads.Upload]:
    """The files that a corpus was, or is being, read from."""
    return uploads.unpack(upload_file(home, item))


def upload_file(home: Installation, item: Item) -> Path:
    return _present(home, item, item.job_upload or item.upload)


def samples(home: Installation, item: Item) -> list[Sample]:
    """A running network's latest predictions."""
    with suppress(FileNotFoundError, msgspec.DecodeError):
        if name := (item.progress or {}).get("samples"):
            return msgspec.json.decode(home.blobs.path(name).read_bytes(), type=list[Sample])
    return []
