"""Long work whose result is a page: scores of a file, an evaluation, a sweep, a lesson's experiment."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from webapp.lm.options import context_option
from webapp.messages import translatable as _
from webapp.options import chosen, option, options_of, parse
from webapp.services import corpora, deletion, items, screening, submission
from webapp.services.installation import Installation
from webapp.services.items import Item
from webapp.services.uploads import Upload
from webapp.services.workspaces import Caller
from webapp.store import schema
from webapp.text.options import ReadingOptions, lines_option

MEASURES = {"score": _("Score each sentence"), "evaluate": _("Evaluate the model")}
SWEEPS = {"smoothing": _("Orders and smoothers"), "delta": _("Values of δ")}


@dataclass(frozen=True)
class MeasureOptions:
    measure: str = option(
        str, "score", _("Report"), _("Evaluating adds accuracy and keystroke savings."), choices=MEASURES
    )
    context: str = context_option()
    lines: str = lines_option()
    encoding: str | None = option(*options_of(ReadingOptions)["encoding"])
    column: str | None = option(*options_of(ReadingOptions)["column"])

    def __post_init__(self) -> None:
        ReadingOptions(encoding=self.encoding)


@dataclass(frozen=True)
class SweepOptions:
    over: str = option(str, "smoothing", _("Sweep"), _("What to vary."), choices=SWEEPS)


@dataclass(frozen=True)
class LessonOptions:
    text: str = option(str, "", _("Text"), high=2000, verbatim=True)
    seed: int = option(int, 0, _("Seed"), _("Sets the random numbers."), 0, 2**32 - 1)


def measure(
    home: Installation, caller: Caller, model: Item, files: list[Upload], text: str, values: Mapping[str, Any]
) -> Item:
    options, files = parse(MeasureOptions, values), corpora.with_pasted(files, text)
    settings = {**chosen(options), "model": model.ref}
    name, served = items.tidy_name(files[0].name), screening.served(home, model)
    return submission.submit(home, caller, options.measure, name, settings, parent=served, files=files)


def sweep(home: Installation, caller: Caller, corpus: Item, values: Mapping[str, Any]) -> Item:
    return submission.submit(
        home, caller, "sweep", corpus.name, {"over": parse(SweepOptions, values).over}, parent=corpus
    )


def experiment(
    home: Installation, caller: Caller, lesson: str, corpus: Item | None, language: str, options: LessonOptions
) -> Item:
    """A workspace keeps only the latest run of each lesson."""
    table = schema.items.c
    deletion.delete(
        home, items.select(home, table.workspace == caller.workspace, table.task == "lesson", table.name == lesson)
    )
    settings = {"lesson": lesson, "language": language, "seed": options.seed}
    files = [Upload("text", io.BytesIO(options.text.encode()))]
    return submission.submit(home, caller, "lesson", lesson, settings, parent=corpus, files=files)
