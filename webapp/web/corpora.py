"""The corpus pages."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, render_template, url_for
from flask_babel import gettext
from htmx_flask import request

from nextword.api.corpora import Matches
from nextword.api.options import ReadingOptions
from nextword.api.reading import FORMATS
from nextword.interface.messages import Problem
from webapp.services import builtins, corpora, models, opened, reports, texts
from webapp.services.items import Item, Role
from webapp.web import playground
from webapp.web.context import fields, go, home, rules, uploaded, visible
from webapp.web.identity import caller
from webapp.web.language import translate

blueprint = Blueprint("corpora", __name__, url_prefix="/corpora")


@blueprint.get("")
def index() -> str:
    return render_template(
        "corpora.html", corpora=visible("corpus"), reading=ReadingOptions, formats=FORMATS, credits=builtins.CORPORA
    )


@blueprint.post("")
@rules(cost=10, uploads=True, again=index)
def add() -> Any:
    files = uploaded()
    name = request.form.get("name")
    if not name and not files:
        name = gettext("Pasted text")
    corpus = corpora.add(
        home(), caller(), files, request.form.get("text", ""), name, fields("text", "name", "file", "then")
    )
    if request.form.get("then") != "type":
        return go(url_for(".show", corpus=corpus.id))
    model = models.for_autocomplete(home(), caller(), corpus, translate)
    if request.htmx and request.htmx.target == "starting":
        return playground.starting(model)
    return go(url_for("playground.index", starting=model.id))


def _texts(corpus: Item) -> texts.Texts | None:
    with suppress(Problem):  # a damaged upload does not take the page with it
        return texts.listed(home(), corpus, {"page": request.args.get("page")})
    return None


@blueprint.get("/<corpus>")
@rules(Role.READER, cost=5)
def show(corpus: Item, found: Matches | None = None) -> str:
    about = opened.corpus_account(home(), corpus) if corpus.has_result else None
    sweeps = [report for report in visible("report", corpus.id) if report.task == "sweep"]
    made = visible("model", corpus.id)
    return render_template(
        "corpus.html",
        corpus=corpus,
        about=about,
        found=found,
        texts=None if corpus.builtin else _texts(corpus),
        groups=models.comparable_groups(made),
        unmade=[model for model in made if not model.has_result],
        sweeps=sweeps,
        sweep_names=reports.SWEEPS,
        addition=corpora.Addition,
        at_stake=[] if corpus.builtin else corpora.lost_by_reading_again(home(), corpus),
        reading=ReadingOptions,
        credits=builtins.CORPORA,
    )


@blueprint.post("/<corpus>/search")
@rules(Role.READER, cost=5, again=show)
def search(corpus: Item) -> str:
    found = corpora.search(home(), corpus, fields())
    return render_template("parts/matches.html", found=found) if request.htmx else show(corpus, found)


@blueprint.post("/<corpus>/text")
@rules(cost=10, uploads=True, again=show)
def add_text(corpus: Item) -> Any:
    corpora.add_text(home(), caller(), corpus, uploaded(), request.form.get("text", ""), fields("text", "file"))
    return go(url_for(".show", corpus=corpus.id))


@blueprint.route("/<corpus>/texts/<text>/remove", methods=["GET", "POST"])
@rules(cost=10)
def remove_text(corpus: Item, text: str) -> Any:
    """GET says what would follow, and asks."""
    if request.method != "POST":
        found, holding = texts.at_stake(home(), corpus, text)
        return render_template("remove_text.html", corpus=corpus, text=found, holding=holding)
    texts.remove(home(), corpus, text)
    return go(url_for(".show", corpus=corpus.id, _anchor="texts"))


@blueprint.post("/<corpus>/senders")
@rules(cost=10, again=show)
def choose_senders(corpus: Item) -> Any:
    named = [name.strip() for name in request.form.getlist("sender") if name.strip()]
    waiting = corpora.choose_senders(home(), caller(), corpus, None if "everyone" in request.form else named)
    if waiting and request.form.get("then") == "type":
        return go(url_for("playground.index", starting=waiting[0].id))
    return go(url_for(".show", corpus=corpus.id))


@blueprint.post("/<corpus>/read")
@rules(cost=10, again=show)
def read_again(corpus: Item) -> Any:
    to_delete = {sweep.id for sweep in corpora.lost_by_reading_again(home(), corpus)}
    confirmed = set(request.form.get("listed", "").split())
    if to_delete - confirmed:
        raise Problem("changed", "A new reading deletes this corpus’s sweeps. Tick the box to go ahead.")
    corpus = corpora.read_again(home(), caller(), corpus, fields("listed"))
    return go(url_for(".show", corpus=corpus.id))


@blueprint.post("/<corpus>/sweep")
@rules(Role.READER, cost=10, again=show)
def sweep(corpus: Item) -> Any:
    return go(url_for("reports.show", report=reports.sweep(home(), caller(), corpus, fields()).id))
