"""The ways to get a model."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from nextword.api.language_model import LanguageModel
from nextword.interface.messages import Problem
from nextword.interface.options import Value, options_of, parse
from nextword.models import storage
from nextword.models.progress import Monitor
from nextword.scoring.options import never_list
from nextword.text.options import Cutting, ReadingLimits, ReadingOptions

if TYPE_CHECKING:
    from nextword.corpus.corpus import Corpus
    from nextword.text.reading import File, Source, Text


def read(
    sources: Source | Iterable[Source],
    *,
    limits: ReadingLimits | None = None,
    monitor: Monitor | None = None,
    **options: Value,
) -> Text:
    """Read texts, files and folders without training, to see the prose and how each file was taken.

    The options are `tokens`, `keep_case`, `drop_punctuation`, `encoding`, `column`, `reply_to_column`, `ask_sender` and
    `lines`. `monitor` is told of the progress through a mailbox. `train` and `score` accept the result.
    """
    from nextword.text import reading

    return reading.read(sources, parse(ReadingOptions, options), limits, (monitor or Monitor()).report)


def train(
    sources: Source | Iterable[Source] | Text | Corpus | None = None,
    *,
    valid: Source | Iterable[Source] | Text | None = None,
    test: Source | Iterable[Source] | Text | None = None,
    vocabulary: Iterable[str] | os.PathLike[str] | File | LanguageModel | None = None,
    base: str | os.PathLike[str] | LanguageModel | None = None,
    never: Iterable[str] = (),
    held_out: bool = False,
    monitor: Monitor | None = None,
    **options: Value | list[float],
) -> LanguageModel:
    """Train on a text or any iterable of texts. A `Path` is a file or a folder; a string is never a file's name.

    The options are those of reading and of training in the manual, such as `order=2` or `kind="mix", seconds=20`.
    `base` is "words", "pretrained", "best" (the best of those at hand), or another model or its file.
    With a `base` and no text, the model is the bare base. `never` lists words and phrases that it must not offer.
    `vocabulary` is all the words that the model may know: a list, a file of one word a line, or another model or its
    file. `valid` is other text, for the methods that fit something on it. `model.training.held_out` has the figures on
    `test` or, with `held_out`, on a part of the text that is set aside first. `monitor` is told of the progress.
    """
    from nextword.corpus.corpus import Corpus
    from nextword.models.options import BASES, TrainingOptions
    from nextword.text.reading import Text
    from nextword.text.tokenizer import Tokenizer
    from nextword.training import fitting

    for name in ("lambdas", "flat_lambdas"):
        lambdas = options.get(name)
        if isinstance(lambdas, list | tuple):
            options[name] = ",".join(map(str, lambdas))
    reading_options = {name: options.pop(name) for name in options_of(ReadingOptions) if name in options}
    reading = sources.options if isinstance(sources, Text) else parse(ReadingOptions, reading_options)
    other_model = base if base and not (isinstance(base, str) and base in BASES) else None
    training = parse(TrainingOptions, {**options, "base": "model" if other_model else base})
    if training.has_base and sources in (None, "", [], ()):
        corpus = Corpus.empty(Tokenizer.of(reading))
    else:
        sources = "" if sources is None else sources
        corpus = fitting.corpus_of(sources, reading, training.effective_order, with_text=training.has_base)
    del sources
    tokenizer = corpus.vocabulary.tokenizer
    reading = replace(reading, tokens=tokenizer.mode, keep_case=tokenizer.keep_case)
    valid_text = None if valid is None else fitting.other_text(valid, reading, tokenizer)
    test_text = None if test is None else fitting.other_text(test, reading, tokenizer)
    words = None if vocabulary is None else _words_of(vocabulary)
    base_model = _model_from(other_model, reading).engine if other_model else None
    unwanted = never_list(never)
    trained = fitting.train(
        corpus, training, monitor, valid=valid_text, measure=held_out, base=base_model, test=test_text, words=words
    )
    return LanguageModel(*trained, unwanted)


def _words_of(given: Iterable[str] | os.PathLike[str] | File | LanguageModel) -> list[str]:
    """In a list, a word is the first field of its line, so one with counts or pronunciations serves too."""
    from nextword.models.exports import holds_model
    from nextword.text import reading

    if isinstance(given, os.PathLike) and Path(given).is_file() and holds_model(Path(given)):
        given = load(given)
    if isinstance(given, LanguageModel):
        return given.engine.vocabulary.forms
    if isinstance(given, os.PathLike | reading.File):
        given = reading.read(given, ReadingOptions(tokens="space", lines="keep")).prose
    lines = given.splitlines() if isinstance(given, str) else given
    return [fields[0] for line in lines if (fields := str(line).split())]


def _model_from(path: str | os.PathLike[str] | LanguageModel, reading: ReadingOptions) -> LanguageModel:
    if isinstance(path, LanguageModel):
        return path
    if not os.path.exists(path):
        raise Problem(
            "bad_option",
            "base must be none, words, pretrained, best or a model’s file, and there is no file “%(name)s”.",
            name=str(path),
        )
    return LanguageModel(*storage.load(Path(path), str(path), Cutting(reading.tokens, reading.keep_case)))


def load(path: str | os.PathLike[str], *, tokens: str | None = None, keep_case: bool = False) -> LanguageModel:
    """Open a model file or an ARPA file. `tokens` and `keep_case` say how text is cut for another toolkit's ARPA."""
    opened = storage.load(Path(path), str(path), Cutting(tokens, keep_case))
    mode = opened.model.vocabulary.tokenizer.mode
    if tokens not in (None, mode):
        raise Problem(
            "bad_option",
            "%(name)s was trained with tokens=%(mode)s, and that cannot be changed.",
            name=str(path),
            mode=mode,
        )
    return LanguageModel(*opened)
