"""Learned texts. Each is an item of its corpus, with a blob of its own, so that learning one starts no job."""

import secrets
import time

import msgspec
import sqlalchemy as sa

from nextword import Problem, Writing
from nextword.system.files import atomic_write
from webapp.services import items, quotas
from webapp.services.installation import Installation
from webapp.services.items import Item
from webapp.store import schema

KIND = "text"
_table = schema.items.c


def add(home: Installation, corpus: Item, writing: Writing) -> str:
    """Add a learned text to a corpus, and return its id. Once this returns, the text is on disk."""
    identity = secrets.token_hex(8)
    content = msgspec.json.encode(writing._asdict())
    blob = items.result_blob(identity, 0)
    with home.scratch.folder() as folder:
        with atomic_write(folder / "text") as stream:
            stream.write(content)
        home.blobs.put(blob, folder / "text")
    insert = schema.items.insert().values(
        id=identity,
        kind=KIND,
        workspace=corpus.workspace,
        parent=corpus.id,
        created=time.time(),
        name="",
        task="learn",
        options={},
        lane="quick",
        state="ready",
        downloadable=False,
        attempt=0,
        crashes=0,
        finish_early=False,
        upload_bytes=0,
        result_attempt=0,
        result_bytes=len(content),
    )
    try:
        with home.exclusively() as connection:
            revision = revise(connection, corpus)
            connection.execute(insert.values(revision=revision))
            quotas.enforce(home, connection, corpus.workspace, new_job=False)
    except Problem:
        home.blobs.delete([blob])
        raise
    return identity


def revise(connection: sa.Connection, corpus: Item) -> int:
    """Tell every process that the corpus's learned texts have changed. Returns the new revision."""
    change = schema.items.update().where(_table.id == corpus.id).values(revision=_table.revision + 1)
    revision = connection.scalar(change.returning(_table.revision))
    if revision is None:
        raise items.missing("corpus")
    return revision


def between(home: Installation, corpus: str, after: int, through: int) -> list[Item]:
    """The corpus's learned texts that came after one revision and up to another, oldest first."""
    found = items.select(
        home, _table.parent == corpus, _table.kind == KIND, _table.revision.between(after + 1, through)
    )
    return sorted(found, key=lambda text: text.revision)


def content(home: Installation, text: Item) -> Writing | None:
    """Read a learned text from its blob. None if the text has just been removed."""
    try:
        return Writing(**msgspec.json.decode(home.blobs.path(text.result).read_bytes(), type=dict[str, str]))
    except (FileNotFoundError, msgspec.DecodeError, TypeError):
        if not items.by_id(home, text.id):
            return None
        raise Problem(
            "damaged_file", "The learned text %(id)s is damaged in storage. Remove it from its corpus.", id=text.id
        ) from None


def writings(home: Installation, corpus: str, after: int, through: int) -> list[Writing]:
    if through <= after:
        return []
    found = (content(home, text) for text in between(home, corpus, after, through))
    return list(filter(None, found))


def can_learn(model: Item) -> bool:
    """Whether the model's base is `words` or `pretrained`, so that it takes in a text without being trained again."""
    return bool((model.summary or {}).get("base", {}).get("language"))


def revision_for(home: Installation, model: Item) -> int:
    """The revision up to which the model knows its corpus's learned texts."""
    corpus = items.by_id(home, model.parent) if model.parent and can_learn(model) and not model.builtin else None
    return corpus.revision if corpus else model.revision
