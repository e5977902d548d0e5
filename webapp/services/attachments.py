"""The files that training takes beside its corpus. The model gets copies, so deleting a source breaks nothing."""

import io
from collections.abc import Iterator, Mapping
from itertools import chain

from nextword.api.options import BASES
from nextword.interface.messages import Problem, excerpt
from webapp.services import items, opened, submission, uploads
from webapp.services.installation import Installation
from webapp.services.items import Item, Role
from webapp.services.uploads import Upload
from webapp.services.workspaces import Caller
from webapp.store import schema

OPTIONS = ("valid", "test", "vocabulary")

Attached = Mapping[str, object]
"""By option: a list of `Upload`s; or the id of a corpus or model; or, for `vocabulary`, a list of words."""


def _own(home: Installation, caller: Caller, kind: str, option: str, ref: object) -> Item:
    """Find the corpus or model that an option names. If there is none, the error says what the option takes."""
    try:
        item = items.find(home, caller.workspace, kind, str(ref), Role.READER if kind == "model" else Role.OWNER)
    except Problem:
        values = {"name": option, "value": excerpt(ref)}
        if option == "base":
            raise Problem(
                "bad_option",
                "base must be none, words, pretrained, best or the id of one of your models, not “%(value)s”.",
                **values,
            ) from None
        if kind == "model":
            raise Problem(
                "bad_option", "%(name)s must be a list of words or the id of a model, not “%(value)s”.", **values
            ) from None
        raise Problem(
            "bad_option", "%(name)s must be a file or the id of one of your corpora, not “%(value)s”.", **values
        ) from None
    return item


def _files(home: Installation, caller: Caller, option: str, given: object) -> Iterator[Upload]:
    if isinstance(given, list) and isinstance(given[0], Upload):
        yield from given
    elif option == "vocabulary" and (isinstance(given, list) or "\n" in str(given)):
        words = "\n".join(map(str, given)) if isinstance(given, list) else str(given)
        yield Upload("vocabulary.txt", io.BytesIO(words.encode("utf-8-sig", "replace")))
    elif option == "vocabulary":  # a model's id; only its words are copied, since its file has its text too
        forms = opened.model(home, _own(home, caller, "model", option, given)).engine.vocabulary.forms
        yield from _files(home, caller, option, forms)
    elif option == "base":
        model = _own(home, caller, "model", option, given)
        with opened.model_file(home, model).open("rb") as stream:
            yield Upload(model.name, stream)
    else:
        corpus = _own(home, caller, "corpus", option, given)
        yield from opened.upload(home, corpus)


def uploads_for(home: Installation, caller: Caller, base: str, attached: Attached) -> Iterator[Upload] | None:
    """The files of the attachments and of the base, each named `<option>/<name>`. None if there are none."""
    sources = {**attached, "base": None if base in BASES else base}
    given = {option: value for option, value in sources.items() if value}
    files = (
        Upload(f"{option}/{file.name[-150:]}", file.stream)
        for option, value in given.items()
        for file in _files(home, caller, option, value)
    )
    return files if given else None


def is_base(file: Upload | uploads.Member) -> bool:
    return file.name.startswith("base/")


def renew_base(home: Installation, job: Item) -> None:
    """A model whose copy of its base held a text that was removed gets a new copy, when its job starts."""
    if not job.base_model:
        return
    old_blobs = [job.upload] if job.upload_bytes else []
    if old_blobs and any(map(is_base, uploads.members(opened.upload_file(home, job), (), 0))):
        return
    base = items.by_id(home, job.base_model)
    if not (base and base.has_result):
        raise Problem("not_found", "Its base lost a text, and has since been deleted or could not be trained again.")
    edition = items.next_edition(job)
    blob = items.upload_blob(job.id, edition)
    copy = uploads_for(home, Caller(job.workspace, None), base.id, {})
    other_files = opened.upload(home, job) if old_blobs else ()
    size = submission.store_upload(home, blob, chain(other_files, copy or ()))
    is_held = schema.items.c.id == job.id, schema.items.c.attempt == job.attempt  # another removal starts it again
    if not home.write(schema.items.update().where(*is_held).values(upload_edition=edition, upload_bytes=size)):
        home.blobs.delete([blob])
        raise items.changed_meanwhile()
    job.upload_edition = edition
    job.upload_bytes = size
    home.blobs.delete(old_blobs)
