"""Adding a corpus, reading it again, searching it and deleting it."""

import io
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any

from webapp.lm import statistics
from webapp.lm.options import TextQuery
from webapp.messages import Message, Problem, excerpt
from webapp.messages import translatable as _
from webapp.options import chosen, parse
from webapp.services import items, opened, submission
from webapp.services.installation import Installation
from webapp.services.items import Item
from webapp.services.uploads import Upload, unpack
from webapp.services.workspaces import Caller
from webapp.text.options import ReadingOptions

PASTED = _("Pasted text")  # the file name under which text that was typed is kept


def with_pasted(files: list[Upload], text: str) -> list[Upload]:
    """Pasted text gets a byte order mark, so that its encoding is known and not guessed."""
    files = files + [Upload(PASTED, io.BytesIO(text.encode("utf-8-sig", "replace")))] * bool(text.strip())
    if not files:
        raise Problem("empty_corpus", "There is no text: choose a file, or paste some.")
    return files


def add(
    home: Installation, caller: Caller, files: list[Upload], text: str, name: object, values: Mapping[str, Any]
) -> Item:
    options, files = parse(ReadingOptions, values), with_pasted(files, text)
    default = PurePosixPath(files[0].name).stem + (f" +{len(files) - 1}" if files[1:] else "")
    return submission.submit(
        home, caller, "read", items.tidy_name(name) or items.tidy_name(default), chosen(options), files=files
    )


def read_again(home: Installation, caller: Caller, corpus: Item, values: Mapping[str, Any]) -> Item:
    """In place, unless it has models: they keep the tokens that they were trained on, and a new corpus is made."""
    options = chosen(parse(ReadingOptions, values))
    if items.visible(home, caller.workspace, "model", corpus.id):
        files = unpack(home.blobs.path(corpus.upload))
        return submission.submit(home, caller, "read", f"{corpus.name} (2)", options, files=files)
    outdated = items.visible(home, caller.workspace, "report", corpus.id)
    corpus = submission.resubmit(home, caller, corpus, options)
    items.delete(home, outdated)
    return corpus


def account(home: Installation, corpus: Item, say: Callable[[Message], str]) -> dict[str, Any]:
    """How each file was read, which were skipped, and the first sentences."""
    if corpus.state != "ready":
        return {}
    about = opened.corpus(home, corpus)[1]
    files = [{**file, "left_out": list(map(say, file["left_out"]))} for file in about["files"]]
    return {
        "files": files,
        "skipped": list(map(say, about["skipped"])),
        "preview": about["preview"],
        "split": about["split"],
    }


def search(home: Installation, item: Item, values: Mapping[str, Any]) -> dict[str, Any]:
    corpus, phrase = opened.corpus(home, item)[0], parse(TextQuery, values).text
    tokenizer = corpus.vocabulary.tokenizer
    return statistics.search(
        corpus, list(map(tokenizer.normalise, tokenizer.split_line(tokenizer.clean(phrase[:500]))))
    )


def delete(home: Installation, corpus: Item, *, with_models: bool) -> None:
    models = items.visible(home, corpus.workspace, "model", corpus.id)
    if models and not with_models:
        raise Problem(
            "has_models",
            "Its models hold its text, and would be deleted too: %(names)s. Add ?models=delete to go ahead.",
            names=excerpt(", ".join(model.name for model in models), 300),
        )
    items.delete(home, [corpus])
