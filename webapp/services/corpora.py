"""Adding a corpus, reading it again, searching it and deleting it."""

import io
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

import sqlalchemy as sa

from nextword.interface.messages import Problem
from nextword.interface.messages import translatable as _
from nextword.interface.options import parse
from nextword.queries.options import TextQuery
from nextword.text.options import ReadingOptions
from nextword.training import statistics
from webapp.services import deletion, items, opened, submission
from webapp.services.installation import Installation
from webapp.services.items import Item
from webapp.services.uploads import Upload, unpack
from webapp.services.workspaces import Caller
from webapp.store import schema

PASTED = _("Pasted text")  # the file name under which text that was typed is kept


def with_pasted(files: list[Upload], text: str) -> list[Upload]:
    """Pasted text gets a byte order mark, so that its encoding is known and not guessed."""
    if text.strip():
        files = [*files, Upload(PASTED, io.BytesIO(text.encode("utf-8-sig", "replace")))]
    if not files:
        raise Problem("empty_corpus", "There is no text: choose a file, or paste some.")
    return files


def add(
    home: Installation, caller: Caller, files: list[Upload], text: str, name: object, values: Mapping[str, Any]
) -> Item:
    options, files = parse(ReadingOptions, values), with_pasted(files, text)
    default = PurePosixPath(files[0].name).stem + (f" +{len(files) - 1}" if files[1:] else "")
    return submission.submit(
        home, caller, "read", items.tidy_name(name) or items.tidy_name(default), options.chosen(), files=files
    )


def read_again(home: Installation, caller: Caller, corpus: Item, values: Mapping[str, Any]) -> Item:
    """In place, unless it has models: they keep the tokens that they were trained on, and a new corpus is made."""
    options = parse(ReadingOptions, values).chosen()
    made = schema.items.alias()
    has_no_models = ~sa.exists().where(made.c.parent == corpus.id, made.c.kind == "model")
    if again := submission.resubmit(home, caller, corpus, options, has_no_models):
        return again
    items.find(home, caller.workspace, "corpus", corpus.id)  # it may have been deleted instead
    files = unpack(home.blobs.path(corpus.upload))
    return submission.submit(home, caller, "read", f"{corpus.name} (2)", options, files=files)


def lost_by_reading_again(home: Installation, corpus: Item) -> list[Item]:
    """Its sweeps, if it would be read in place."""
    made = deletion.going_with(home, corpus)
    return [] if any(each.kind == "model" for each in made) else made


def search(home: Installation, item: Item, values: Mapping[str, Any]) -> statistics.Matches:
    corpus, phrase = opened.corpus(home, item)[0], parse(TextQuery, values).text
    tokenizer = corpus.vocabulary.tokenizer
    return statistics.search(
        corpus, list(map(tokenizer.normalise, tokenizer.split_line(tokenizer.clean(phrase[:500]))))
    )
