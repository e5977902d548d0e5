"""Adding a corpus, adding to it, reading it again and searching it."""

import io
from collections.abc import Mapping
from itertools import chain
from pathlib import PurePosixPath
from typing import Annotated, Any

import sqlalchemy as sa

from nextword.api.corpora import statistics
from nextword.api.options import AskSender, ReadingOptions, TextQuery
from nextword.interface.messages import Problem, excerpt
from nextword.interface.messages import translatable as _
from nextword.interface.options import Options, about, parse
from webapp.services import deletion, items, jobs, learned, models, opened, submission
from webapp.services.installation import Installation
from webapp.services.items import Item
from webapp.services.uploads import Upload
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


class Addition(Options, frozen=True):
    train: Annotated[
        bool,
        about(_("Train its models again"), _("Each keeps its link and widget, and serves until the new is ready.")),
    ] = False
    ask_sender: AskSender = False


def still_being_read(corpus: Item) -> Problem:
    return Problem("not_ready", "“%(name)s” is still being read. Change it after that.", name=excerpt(corpus.name))


def add_text(
    home: Installation, caller: Caller, corpus: Item, files: list[Upload], text: str, values: Mapping[str, Any]
) -> Item:
    """The corpus stays as it is unless the whole has been read. Its models do, until they are trained again."""
    asked, files = parse(Addition, values), with_pasted(files, text)
    busy = still_being_read(corpus)
    if corpus.unfinished:
        raise busy
    corpus.require_ready()
    edition = items.next_edition(corpus)
    whole = chain(opened.upload(home, corpus), (file._replace(edition=edition) for file in files))
    size = submission.store_upload(home, blob := items.upload_blob(corpus.id, edition), whole)
    unchanged, again = schema.items.c.attempt == corpus.attempt, None
    try:
        upload = items.NextUpload(edition=edition, bytes=size, train=asked.train)
        options = _with_question(corpus.options, asked.ask_sender)
        again = submission.resubmit(home, caller, corpus, options, unchanged, next_upload=upload)
    finally:
        home.blobs.delete([] if again else [blob])
    if not again:
        raise busy
    jobs.drop_next_upload(home, corpus)  # files that were still waiting for an answer
    if asked.train:
        models.train_on_addition(home, caller, corpus, edition)
    return again


def _with_question(options: Mapping[str, Any], asks: bool) -> dict[str, Any]:
    return parse(ReadingOptions, {**options, "ask_sender": asks}).chosen()


def choose_senders(home: Installation, caller: Caller, corpus: Item, senders: list[str] | None) -> list[Item]:
    """The answer to "Which of these is you?"; None for everyone. Returns the models that had been waiting for it."""
    if not corpus.asks_for_sender:
        raise items.changed_meanwhile()
    if senders == []:
        raise Problem("bad_option", "Tick at least one sender, or read everyone’s messages.")
    earlier = [corpus.options["column"]] if "column" in corpus.options else []
    names = earlier + [f'"{name}"' if "," in name and "<" not in name else name for name in senders] if senders else []
    options = _with_question({**corpus.options, "column": ", ".join(names)}, False)
    unchanged = schema.items.c.attempt == corpus.attempt
    if not submission.resubmit(home, caller, corpus, options, unchanged, next_upload=corpus.next_upload):
        raise items.changed_meanwhile()
    if corpus.next_upload and corpus.next_upload.get("train"):
        models.train_on_addition(home, caller, corpus, corpus.next_upload["edition"])
    made = items.visible(home, caller.workspace, "model", corpus.id)
    return [models.train_again(home, caller, model) for model in made if not corpus.has_result]


def read_again(home: Installation, caller: Caller, corpus: Item, values: Mapping[str, Any]) -> Item:
    """In place, unless it has models: they keep the tokens that they were trained on, and a new corpus is made."""
    options = parse(ReadingOptions, values).chosen()
    made = schema.items.alias()
    has_no_models = ~sa.exists().where(made.c.parent == corpus.id, made.c.kind == "model")
    if again := submission.resubmit(home, caller, corpus, options, has_no_models):
        jobs.drop_next_upload(home, corpus)
        return again
    items.find(home, caller.workspace, "corpus", corpus.id)  # it may have been deleted instead
    files = (file._replace(edition=0, number=None) for file in opened.upload(home, corpus))
    copy = submission.submit(home, caller, "read", f"{corpus.name} (2)", options, files=files)
    for writing in learned.writings(home, corpus.id, 0, corpus.revision):
        learned.add(home, copy, writing)
    return copy


def lost_by_reading_again(home: Installation, corpus: Item) -> list[Item]:
    """Its sweeps, if it would be read in place."""
    made = deletion.going_with(home, corpus)
    return [] if any(each.kind == "model" for each in made) else made


def search(home: Installation, item: Item, values: Mapping[str, Any]) -> statistics.Matches:
    corpus, phrase = opened.corpus(home, item), parse(TextQuery, values).text
    tokenizer = corpus.vocabulary.tokenizer
    return statistics.search(
        corpus, list(map(tokenizer.normalise, tokenizer.split_line(tokenizer.clean(phrase[:500]))))
    )
