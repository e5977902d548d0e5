"""The texts of a corpus: learning one, listing them, and removing one from all that holds it."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple

import sqlalchemy as sa

from nextword import Problem, Writing
from nextword.api.options import LONGEST_REPLY_TO, LearnQuery
from nextword.interface.messages import translatable as _
from nextword.interface.options import Options, about, parse
from nextword.interface.tables import Result
from nextword.results import FileRead
from webapp.services import attachments, corpora, deletion, items, learned, models, opened, submission, uploads
from webapp.services.installation import Installation
from webapp.services.items import Item
from webapp.services.paging import page_of
from webapp.services.workspaces import Caller
from webapp.store import database, schema

_PAGE = 50  # texts
_SHOWN = 2_000  # bytes of a pasted text
# Bytes of learned texts, after which a model is trained again by itself. Its word model and its weights then have them
# too, and what each new text costs stays small.
_MOST_UNTRAINED = 20_000
_table = schema.items.c


class Text(Result):
    id: str
    kind: Literal["file", "pasted", "learned"]
    name: str
    bytes: int
    created: float  # seconds since 1970
    text: str | None = None  # all of a learned one, and the start of a pasted one
    reply_to: str | None = None


class Texts(Result):
    items: list[Text]  # newest first
    count: int  # on all pages
    page: int
    pages: int


class Paging(Options, frozen=True):
    page: Annotated[int, about(_("Page"), _("Each has 50 texts."), 1, 10**6)] = 1


def obstacle(home: Installation, model: Item) -> Problem | None:
    """Why the model cannot learn a text, or None if it can."""
    corpus = items.by_id(home, model.parent) if model.parent else None
    if not corpus or corpus.builtin:
        return Problem("not_available", "This model has no corpus of yours for a text to join. Train one on your text.")
    if model.has_result and not learned.can_learn(model):
        return Problem("not_available", "Only a model on words or pretrained can learn a text. Train this one again.")
    return None


def learn(home: Installation, model: Item, values: Mapping[str, object]) -> Text:
    """Add a text to the model's corpus. A model that is still being trained has the text when it is ready."""
    query = parse(LearnQuery, values)
    model = items.find(home, model.workspace, "model", model.id)  # with its job, which a key does not show
    if cause := obstacle(home, model):
        raise cause
    corpus = items.find(home, model.workspace, "corpus", str(model.parent))
    writing = Writing(query.text.replace("\r\n", "\n"), query.reply_to.replace("\r\n", "\n")[:LONGEST_REPLY_TO])
    identity = learned.add(home, corpus, writing)
    text = _learned(home, items.find(home, model.workspace, learned.KIND, identity))
    untrained = learned.between(home, corpus.id, model.revision, corpus.revision + 1)
    if sum(each.result_bytes for each in untrained) > _MOST_UNTRAINED and model.state == "ready" and not model.error:
        with suppress(Problem):  # the next text tries again
            models.train_again(home, Caller(model.workspace, None), model)
    return text


def _learned(home: Installation, text: Item) -> Text:
    entry = Text(text.id, "learned", "", text.result_bytes, text.created)
    with suppress(Problem):  # a damaged one is listed, so that it can be removed
        entry.text, entry.reply_to = learned.content(home, text) or (None, None)
    return entry


def _file_id(number: int | None, edition: int) -> str:
    return f"file-{number}-{edition}"


def _files(home: Installation, corpus: Item) -> list[Text]:
    if not corpus.upload_bytes:
        return []
    found = []
    for member in uploads.members(opened.upload_file(home, corpus), {corpora.PASTED}, _SHOWN):
        created = member.edition / 10**6 or corpus.created  # an edition is a time in microseconds, or 0 for the first
        entry = Text(_file_id(member.number, member.edition), "file", member.name, member.size, created)
        if member.head is not None:
            entry.kind, entry.text = "pasted", member.head.decode("utf-8-sig", "ignore")
        found.append(entry)
    return found


def listed(home: Installation, corpus: Item, values: Mapping[str, object]) -> Texts:
    both: list[Text | Item] = [*_files(home, corpus), *learned.between(home, corpus.id, 0, corpus.revision)]
    both = sorted(both, key=lambda each: each.created)[::-1]
    page = page_of(len(both), _PAGE, parse(Paging, values).page)
    shown = [_learned(home, each) if isinstance(each, Item) else each for each in both[page.rows]]
    return Texts(shown, len(both), page.number, page.total)


class Removal(NamedTuple):
    text: Text
    is_held_by: Callable[[Item], bool]  # whether a model of the corpus was trained on it


def _removal(home: Installation, corpus: Item, identity: str) -> Removal:
    stored = items.by_id(home, identity) if items.could_be_ref(identity) else None
    if stored and stored.kind == learned.KIND and stored.parent == corpus.id:
        return Removal(_learned(home, stored), lambda model: model.revision >= stored.revision)
    files = {file.id: file for file in _files(home, corpus)}
    if identity not in files:
        raise Problem("not_found", "The corpus has no such text. It may have been removed.")
    if len(files) == 1 or (corpus.has_result and not _read_from_others(home, corpus, files[identity])):
        raise Problem("not_available", "This is the corpus’s only file. Add another first, or delete the corpus.")
    return Removal(files[identity], lambda model: model.edition >= int(identity.rpartition("-")[2]))


def at_stake(home: Installation, corpus: Item, identity: str) -> tuple[Text, list[Item]]:
    """The text, and the models that would have to be trained again without it."""
    removal = _removal(home, corpus, identity)
    return removal.text, _holding(items.select(home, *_models_of(corpus.workspace)), corpus, removal)


def _models_of(workspace: str) -> tuple[sa.ColumnElement[bool], ...]:
    return _table.workspace == workspace, _table.kind == "model"


def _holding(made: list[Item], corpus: Item, removal: Removal) -> list[Item]:
    """The models that hold the text: the corpus's own, and then those that are built on them."""
    own = [model for model in made if model.parent == corpus.id and model.has_result and removal.is_held_by(model)]
    return own + deletion.built_on(made, {model.id for model in own})


def remove(home: Installation, corpus: Item, identity: str) -> None:
    """Remove a text from a corpus, and queue again every model that holds it.

    One transaction takes the text out of use and records the blobs that hold it, so if this process is killed, tidying
    destroys them.
    """
    removal = _removal(home, corpus, identity)
    if removal.text.kind != "learned" and corpus.unfinished:
        raise corpora.still_being_read(corpus)
    edition = items.next_edition(corpus)
    fresh: list[str] = []

    def repack(item: Item, is_kept: Callable[[uploads.Upload], bool]) -> dict[str, object]:
        """Store the item's upload again with only the kept files. Returns the item's new columns."""
        fresh.append(items.upload_blob(item.id, edition))
        size = submission.store_upload(home, fresh[-1], filter(is_kept, opened.upload(home, item)))
        return {"upload_edition": edition, "upload_bytes": size}

    try:
        made = items.select(home, *_models_of(corpus.workspace))
        copying = _with_copies(_holding(made, corpus, removal))
        changes = {model.id: repack(model, lambda file: not attachments.is_base(file)) for model in copying}
        if removal.text.kind != "learned":
            changes[corpus.id] = repack(corpus, lambda file: _file_id(file.number, file.edition) != identity)
            changes[corpus.id] |= {"edition": edition, "options": _options_without(home, corpus, removal.text)}
        with home.even_if_full(), home.exclusively() as connection:
            doomed = _take_out(connection, corpus, removal, changes)
            connection.execute(schema.deletions.insert(), [{"item": blob, "at": time.time()} for blob in doomed])
    except Problem:
        home.blobs.delete(fresh)
        raise
    database.scrub(home.engine)
    home.blobs.delete(doomed)
    deletion.delete(home, items.select(home, _table.parent == corpus.id, _table.task == "lesson"))


def _with_copies(holding: list[Item]) -> list[Item]:
    """The models whose upload has a copy of another of these models, as its base."""
    held = {model.id for model in holding}
    return [model for model in holding if model.base_model in held and model.upload_bytes]


def _read_from_others(home: Installation, corpus: Item, file: Text) -> list[FileRead]:
    """What the corpus's other files gave. An archive's members and a compressed file are named after it."""
    read = list(opened.corpus_account(home, corpus).files)
    if same := [each for each in read if each.name == file.name]:
        read.remove(same[0])
        return read
    return [each for each in read if not (each.name.startswith(file.name) or each.name == file.name.rpartition(".")[0])]


def _options_without(home: Installation, corpus: Item, file: Text) -> dict[str, object]:
    """A column cannot be asked of a corpus that has lost its last table."""
    if not corpus.has_result or any(each.columns for each in _read_from_others(home, corpus, file)):
        return corpus.options
    return {name: value for name, value in corpus.options.items() if name not in ("column", "reply_to_column")}


def _take_out(
    connection: sa.Connection, corpus: Item, removal: Removal, changes: dict[str, dict[str, object]]
) -> list[str]:
    """Change the rows so that nothing uses the text any more. Returns the blobs to destroy."""

    def rows(*conditions: sa.ColumnElement[bool]) -> list[Item]:
        return [Item(*row) for row in connection.execute(schema.items.select().where(*conditions))]

    def change(item: Item, columns: Mapping[str, object]) -> None:
        connection.execute(schema.items.update().where(_table.id == item.id).values(**columns))

    made = rows(*_models_of(corpus.workspace))
    holding = _holding(made, corpus, removal)
    held = {model.id for model in holding}
    has_new_copy = any(model.id not in changes for model in _with_copies(holding))
    is_as_it_was = removal.text.kind == "learned" or rows(_table.id == corpus.id, _table.attempt == corpus.attempt)
    if has_new_copy or not is_as_it_was:
        raise items.changed_meanwhile()

    doomed = []
    to_remake = holding + rows(_table.parent.in_(held), _table.task == "screen")
    if removal.text.kind == "learned":
        learned.revise(connection, corpus)
        connection.execute(schema.items.delete().where(_table.id == removal.text.id))
        doomed.append(items.result_blob(removal.text.id, 0))
    else:
        to_remake.append(corpus)
        if corpus.next_upload and corpus.job_upload:  # the next upload has the file too
            doomed.append(corpus.job_upload)
    for item in to_remake:
        change(item, {**submission.started_over(item.job_options), **changes.get(item.id, {})})
        doomed += [item.result, item.notes]
        if item.id in changes:
            doomed.append(item.upload)
    for model in made:  # a job that has taken the text starts again without it
        if model.parent == corpus.id and model.state == "running" and model.id not in held:
            change(model, submission.restarted())
    return doomed
