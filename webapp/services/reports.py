"""Long work whose result is a page: scores of a file, an evaluation, a sweep, a lesson's experiment."""

import io
from collections.abc import Mapping
from typing import Annotated, Any

from nextword.api.options import Confidence, Context, RowOptions
from nextword.interface.messages import Problem
from nextword.interface.messages import translatable as _
from nextword.interface.options import Options, about, parse
from webapp.services import corpora, deletion, items, jobs, screening, submission
from webapp.services.installation import Installation
from webapp.services.items import Item
from webapp.services.uploads import Upload
from webapp.services.workspaces import Caller
from webapp.store import schema

MEASURES = {
    "score": _("Score each sentence"),
    "rows": _("Score each line or record"),
    "evaluate": _("Evaluate the model"),
}
_RUNS_KEPT = 5  # ended runs of lessons that a workspace keeps
SWEEPS = {"smoothing": _("Orders and smoothers"), "delta": _("Values of δ")}


class MeasureOptions(RowOptions, frozen=True):
    measure: Annotated[
        str, about(_("Report"), _("Evaluating adds accuracy and keystroke savings."), choices=MEASURES)
    ] = "score"
    context: Context = "sentence"
    confidence: Confidence = None
    rows: Annotated[bool, about(_("Rows"), _("The same as measure=rows."))] = False

    def check(self) -> None:
        super().check()
        if self.id and self.task != "rows":
            raise Problem("bad_option", "id names the rows of a report that scores each line or record.")

    @property
    def task(self) -> str:
        return "rows" if self.rows else self.measure


class SweepOptions(Options, frozen=True):
    over: Annotated[str, about(_("Sweep"), _("What to vary."), choices=SWEEPS)] = "smoothing"


class LessonOptions(Options, frozen=True):
    text: Annotated[str, about(_("Text"), longest=2000, verbatim=True)] = ""
    seed: Annotated[int, about(_("Seed"), _("Sets the random numbers."), 0, 2**32 - 1)] = 0


def measure(
    home: Installation, caller: Caller, model: Item, files: list[Upload], text: str, values: Mapping[str, Any]
) -> Item:
    options = parse(MeasureOptions, values)
    files = corpora.with_pasted(files, text)
    settings = {**options.chosen(), "model": model.ref}
    name = items.tidy_name(files[0].name)
    served = screening.served(home, model)
    return submission.submit(home, caller, options.task, name, settings, parent=served, files=files)


def is_outdated(home: Installation, report: Item) -> bool:
    """Whether the corpus or model that the report describes has changed since the report was made."""
    parent = items.by_id(home, report.parent) if report.parent and report.has_result else None
    if not parent:
        return False
    if made_from := (report.summary or {}).get("made_from"):
        return made_from != jobs.version_of(home, parent)
    return report.edition != parent.edition  # all that an older report tells


def sweep(home: Installation, caller: Caller, corpus: Item, values: Mapping[str, Any]) -> Item:
    return submission.submit(
        home, caller, "sweep", corpus.name, {"over": parse(SweepOptions, values).over}, parent=corpus
    )


def experiment(
    home: Installation,
    caller: Caller,
    lesson: str,
    corpus: Item | None,
    language: str,
    options: LessonOptions,
    replaces: str | None,
) -> Item:
    """Queue a lesson's experiment, in place of the run that its page was waiting for. Other pages' runs go on."""
    table = schema.items.c
    runs = items.select(home, table.workspace == caller.workspace, table.task == "lesson")
    ended = [run for run in runs if not run.unfinished and run.id != replaces]
    deletion.delete(home, ended[_RUNS_KEPT:] + [run for run in runs if run.id == replaces])
    settings = {"lesson": lesson, "language": language, "seed": options.seed}
    files = [Upload("text", io.BytesIO(options.text.encode()))]
    return submission.submit(home, caller, "lesson", lesson, settings, parent=corpus, files=files)
