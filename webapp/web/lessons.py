"""The lessons. Each has a template of its name, and an experiment of its name in `nextword.lessons`."""

from typing import Any, NamedTuple

import msgspec
from flask import Blueprint, abort, render_template, url_for
from htmx_flask import request

from nextword.interface.messages import translatable as _
from nextword.interface.options import parse
from nextword.results import Working
from webapp.services import builtins, opened, reports
from webapp.services.items import Item, Role
from webapp.web.context import fields, find, go, home, rules, usable
from webapp.web.identity import caller
from webapp.web.language import language

blueprint = Blueprint("lessons", __name__, url_prefix="/lessons")


class Lesson(NamedTuple):
    title: str
    teaser: str
    field: str = _("Your sentence, or empty for one from the corpus")
    on_corpus: bool = True
    text: str = ""


LESSONS = {
    "distribution": Lesson(_("What a language model is"), _("A distribution over the next word, and the chain rule.")),
    "counting": Lesson(_("Counting n-grams"), _("Probabilities from counts, and the Markov assumption.")),
    "sparsity": Lesson(_("Sparsity and storage"), _("Two kinds of zero, and the price of a longer context.")),
    "smoothing": Lesson(_("Smoothing"), _("Moving probability from what was seen to what was not.")),
    "perplexity": Lesson(_("Perplexity"), _("One number for a model, and what it is worth.")),
    "generation": Lesson(_("Generation"), _("From noise to copying, in five orders."), _("Opening words, if you like")),
    "window": Lesson(
        _("What a short window misses"),
        _("An early word that decides a late one."),
        _("An opening of your own, if you like"),
        False,
    ),
    "vectors": Lesson(
        _("Word vectors and the network"),
        _("The neural model, layer by layer, trained as you watch."),
        _("Training text"),
        False,
        _("i like dog\ni love coffee\ni hate milk"),
    ),
    "contest": Lesson(
        _("From counts to a transformer"),
        _("The n-gram, the NNLM, the LSTM and the transformer, on one text."),
        _("A text to measure on, or empty for held-out text"),
    ),
    "errors": Lesson(
        _("Putting a model to work"),
        _("Spelling correction and pinyin input: does a lower perplexity make fewer errors?"),
        _("A text to measure on, or empty for held-out text"),
    ),
}


@blueprint.app_template_global()
def as_working(stored: object) -> Working:
    return msgspec.convert(stored, Working)


@blueprint.get("")
def index() -> str:
    return render_template("lessons.html", lessons=LESSONS)


@blueprint.get("/<name>")
def show(name: str) -> str:
    if name not in LESSONS:
        abort(404)
    corpora = usable("corpus")
    wanted = request.values.get("corpus"), request.cookies.get("corpus")  # the last lesson's
    known = {corpus.id for corpus in corpora}
    chosen = next((each for each in wanted if each in known), builtins.FIRST_CORPUS[language()])
    return render_template(
        f"lessons/{name}.html", lessons=LESSONS, name=name, corpora=corpora, chosen=chosen, asking=reports.LessonOptions
    )


@blueprint.post("/<name>")
@rules(cost=10, again=show)
def run(name: str) -> Any:
    if name not in LESSONS:
        abort(404)
    corpus = find("corpus", request.form.get("corpus"), Role.READER) if LESSONS[name].on_corpus else None
    options = parse(reports.LessonOptions, fields("corpus", "replaces"))
    report = reports.experiment(home(), caller(), name, corpus, language(), options, request.form.get("replaces"))
    return outcome(report) if request.htmx else go(url_for("reports.show", report=report.id))


@blueprint.get("/runs/<report>")
def outcome(report: Item) -> str:
    result = opened.report(home(), report) if report.state == "ready" and report.task == "lesson" else None
    return render_template("parts/experiment.html", report=report, result=result)
