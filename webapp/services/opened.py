"""Items' files, opened once in each web process."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
import psutil

from nextword import LanguageModel
from nextword.api.files import Corpus, Rowsheet, Scoresheet, load_corpus, load_rowsheet, load_scoresheet, storage
from nextword.api.options import Account
from nextword.interface.messages import Problem, excerpt
from nextword.results import Sample
from nextword.system import container
from nextword.system.lru import LruCache
from nextword.system.parallel import release_freed_memory
from webapp.services import screening, submission, uploads, work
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
        """Reading a map past the end of a file that was cut short would kill the process."""
        return self.identity is not None and self.identity == _identity(self.path)


_open: LruCache[_Open] = LruCache(0)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size


def _loaded(home: Installation, item: Item, blob: str, load: Callable[[Path, str], T]) -> T:
    """A damaged copy is fetched again. What nobody else could make again is queued to be."""
    item.require_ready()
    try:
        try:
            return load(_present(home, item, blob), excerpt(item.name))
        except Problem as problem:
            if problem.code != "damaged_file" or not home.blobs.forget_copy(blob):
                raise
            return load(_present(home, item, blob), excerpt(item.name))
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
        if (path := home.blobs.path(blob)).exists():
            return path
    raise Problem("damaged_file", "The file of “%(name)s” is missing from storage.", name=excerpt(item.name))


def _cached(
    home: Installation, item: Item, load: Callable[[Path, str], T], size: Callable[[T], int], blob: str | None = None
) -> T:
    """Its result, or `blob`. `size` is the bytes that it holds beside its map, which `tidy` keeps in bounds."""
    blob = blob or item.result
    if (found := _open.get(path := home.blobs.root / blob)) and found.is_current:
        return found.content
    if not item.builtin:  # which nobody in particular should pay for
        work.charge.get()(work.to_open(item))
    content, _open.most = _loaded(home, item, blob, load), home.settings.open_bytes * 3 // 4
    return _open.put(path, _Open(path, _identity(path), content), max(size(content), _LEAST)).content


def tidy(home: Installation) -> None:
    """A mapped file keeps its place on disk until it is closed, and its pages in the process until they are let go."""
    _open.drop(lambda each: not each.is_current)
    if getattr(psutil.Process().memory_info(), "shared", 0) > home.settings.open_bytes * 3 // 4:  # with the libraries'
        container.release_pages()
    release_freed_memory()


def _load_model(path: Path, name: str) -> LanguageModel:
    with container.damage(name):
        container.require(container.is_container(path))
    return LanguageModel(*storage.load(path, name))


def model(home: Installation, item: Item) -> LanguageModel:
    """A guest gets the screened copy, here and from `model_file`."""
    return _cached(home, screening.served(home, item), _load_model, lambda loaded: loaded.predictor.reader.most_bytes)


def model_file(home: Installation, item: Item) -> Path:
    """One that is known to be whole."""
    model(home, item)
    return _present(home, served := screening.served(home, item), served.result)


def _load_corpus(path: Path, name: str) -> tuple[Corpus, CorpusAccount]:
    tokens, about = load_corpus(path, name)
    return tokens, msgspec.convert(about, CorpusAccount)


def corpus(home: Installation, item: Item) -> tuple[Corpus, CorpusAccount]:
    return _cached(home, item, _load_corpus, lambda loaded: len(loaded[0].vocabulary) * _BYTES_A_WORD)


def scoresheet(home: Installation, item: Item) -> Scoresheet:
    return _cached(home, item, load_scoresheet, lambda _: 2 * item.result_bytes)  # its texts become strings


def rowsheet(home: Installation, item: Item) -> Rowsheet:
    return _cached(home, item, load_rowsheet, lambda _: 0)


def _load_json(path: Path, name: str) -> Any:
    with container.damage(name):
        return json.loads(path.read_bytes())


def report(home: Installation, item: Item) -> Any:
    """As JSON has it, for its page."""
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
    return uploads.unpack(_present(home, item, item.job_upload or item.upload))


def samples(home: Installation, item: Item) -> list[Sample]:
    """A running network's latest predictions."""
    with suppress(FileNotFoundError, msgspec.DecodeError):
        if name := (item.progress or {}).get("samples"):
            return msgspec.json.decode(home.blobs.path(name).read_bytes(), type=list[Sample])
    return []
