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
_LONGEST_PHRASE = 500  # characters of a search; the rest is ignored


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
    """Store the files, and queue the job that reads them into a new corpus."""
    options = parse(ReadingOptions, values)
    files = with_pasted(files, text)
    default_name = PurePosixPath(files[0].name).stem
    if len(files) > 1:
        default_name += f" +{len(files) - 1}"
    name = items.tidy_name(name) or items.tidy_name(default_name)
    return submission.submit(home, caller, "read", name, options.chosen(), files=files)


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
    """Queue a reading of the old and the new files together.

    The corpus changes only if all of them are read. Its models change only when they are trained again.
    """
    asked = parse(Addition, values)
    files = with_pasted(files, text)
    busy = still_being_read(corpus)
    if corpus.unfinished:
        raise busy
    corpus.require_ready()
    edition = items.next_edition(corpus)
    whole = chain(opened.upload(home, corpus), (file._replace(edition=edition) for file in files))
    blob = items.upload_blob(corpus.id, edition)
    size = submission.store_upload(home, blob, whole)
    unchanged = schema.items.c.attempt == corpus.attempt
    again = None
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


def _quoted(sender: str) -> str:
    """A sender as an entry of a list with commas."""
    return f'"{sender}"' if "," in sender and "<" not in sender else sender


def choose_senders(home: Installation, caller: Caller, corpus: Item, senders: list[str] | None) -> list[Item]:
    """The answer to "Which of these is you?"; None for everyone. Returns the models that had been waiting for it."""
    if not corpus.asks_for_sender:
        raise items.changed_meanwhile()
    if senders == []:
        raise Problem("bad_option", "Tick at least one sender, or read everyone’s messages.")
    names = []
    if senders:
        earlier = [corpus.options["column"]] if "column" in corpus.options else []
        names = earlier + [_quoted(name) for name in senders]
    options = _with_question({**corpus.options, "column": ", ".join(names)}, False)
    unchanged = schema.items.c.attempt == corpus.attempt
    if not submission.resubmit(home, caller, corpus, options, unchanged, next_upload=corpus.next_upload):
        raise items.changed_meanwhile()
    if corpus.next_upload and corpus.next_upload.get("train"):
        models.train_on_addition(home, caller, corpus, corpus.next_upload["edition"])
    made = items.visible(home, caller.workspace, "model", corpus.id)
    return [models.train_again(home, caller, model) for model in made if not corpus.has_result]


def read_again(home: Installation, caller: Caller, corpus: Item, values: Mapping[str, Any]) -> Item:
    """Read a corpus again in place. If it has models, make a new corpus instead, since they keep their tokens."""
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
    """The sweeps that `read_again` would delete. It deletes none when it makes a new corpus."""
    made = deletion.going_with(home, corpus)
    return [] if any(each.kind == "model" for each in made) else made


def search(home: Installation, item: Item, values: Mapping[str, Any]) -> statistics.Matches:
    corpus = opened.corpus(home, item)
    phrase = parse(TextQuery, values).text[:_LONGEST_PHRASE]
    tokenizer = corpus.vocabulary.tokenizer
    tokens = tokenizer.split_line(tokenizer.clean(phrase))
    return statistics.search(corpus, [tokenizer.normalise(token) for token in tokens])
