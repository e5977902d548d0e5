"""The model pages."""

from typing import Any

from flask import Blueprint, g, render_template, url_for
from htmx_flask import make_response, request

from nextword.api.files import Vectors
from nextword.api.options import (
    BASES,
    BUDGETS,
    GROUPS,
    KINDS,
    WITH_ORDER,
    WITH_WORD_LIST,
    Cutting,
    TrainingOptions,
    applicable,
)
from nextword.interface.options import checked, options_of, parse
from nextword.results import Bigrams
from webapp.services import builtins, models, opened, screening, sharing, submission
from webapp.services.items import Item, Role
from webapp.web.context import attached_files, fields, find, go, home, rules, uploaded, usable, visible
from webapp.web.identity import caller
from webapp.web.language import language, translate

blueprint = Blueprint("models", __name__, url_prefix="/models")


@blueprint.get("")
def index() -> str:
    corpora = {corpus.id: corpus for corpus in visible("corpus")}
    return render_template("models.html", models=visible("model"), corpora=corpora, importing=Cutting)


def _conditions() -> dict[str, str]:
    """For `data-when`: the choices under which each group of options applies."""
    kinds = {group: [name for name, kind in KINDS.items() if group in kind.option_groups] for group in GROUPS}
    return {group: "kind=" + ",".join(names) for group, names in kinds.items()} | {
        "order": "architecture=" + ",".join(WITH_ORDER),
        "word_list": "base=" + ",".join(WITH_WORD_LIST),
    }


@blueprint.get("/new")
def new() -> str:
    corpora = usable("corpus")
    own = next((corpus.id for corpus in corpora if not corpus.builtin), builtins.FIRST_CORPUS[language()])
    return render_template(
        "train.html",
        corpora=corpora,
        chosen=request.values.get("corpus", own),
        training=TrainingOptions,
        budgets=BUDGETS,
        has=_conditions(),
        bases=BASES,
        models=[model for model in visible("model") if model.has_result],
    )


def _training_fields() -> dict[str, Any]:
    """The fields that apply to the chosen model. The form has fields for every kind of model, and sends them all."""
    form = request.form
    values = fields("corpus", "name", "budget")
    if values.get("base", "none") == "none":
        values.pop("base_weight", None)
    if values.get("base") not in WITH_WORD_LIST:
        values.pop("language", None)
    if not form.get("seconds"):
        values["seconds"] = "" if form.get("epochs") else form.get("budget", "")
    specs = options_of(TrainingOptions)
    choices = [str(checked(name, specs[name], form.get(name))) for name in ("kind", "smoothing", "architecture")]
    return {name: values.get(name) for name in (*applicable(*choices), "vocabulary")}


@blueprint.post("")
@rules(cost=10, uploads=True, again=new)
def train() -> Any:
    form = request.form
    corpus = find("corpus", form.get("corpus"), Role.READER)
    if form.get("purpose") == "autocomplete":
        model = models.for_autocomplete(home(), caller(), corpus, translate, form.get("language"))
        return go(url_for("playground.index", model=model.id))
    values = _training_fields()
    model = models.train(home(), caller(), corpus, form.get("name"), values | attached_files(), translate)
    return go(url_for(".show", model=model.id))


@blueprint.post("/import")
@rules(cost=10, uploads=True, again=index)
def import_file() -> Any:
    model = models.import_file(home(), caller(), uploaded(), request.form.get("name"), fields("name", "file"))
    return go(url_for(".show", model=model.id))


def _vectors(model: Item, word: str) -> dict[str, Any]:
    vectors = Vectors(opened.model(home(), model).engine)
    return {
        "word": word,
        "neighbours": vectors.neighbours(word, 10) if word else [],
        "points": vectors.map(word, 30 if word else 45),
    }


@blueprint.get("/<model>")
@rules(Role.GUEST, cost=5)
def show(model: Item, word: str = "", tables: Bigrams | None = None, search: sharing.Search | None = None) -> str:
    if screening.is_pending(home(), model):
        return render_template("waiting.html", model=model)
    served = opened.model(home(), model) if model.has_result else None
    model = models.as_seen(home(), model)
    return render_template(
        "model.html",
        model=model,
        training=served and served.training,
        classes=served and served.describe().classes,
        tables=tables,
        guest=model.role == Role.GUEST,
        corpus=models.corpus_of(home(), g.workspace, model),
        vectors=_vectors(model, word) if "network" in (model.summary or {}) else None,
        card=sharing.card(home(), model, search) if model.role == Role.OWNER and model.has_result else None,
        never=models.never_of(home(), model) if model.role == Role.OWNER else None,
        may_download=models.may_download(model),
    )


@blueprint.post("/<model>/vectors")
@rules(Role.GUEST, cost=5, again=show)
def vectors(model: Item) -> str:
    word = request.form.get("word", "")[:200].strip()
    return render_template("parts/vectors.html", vectors=_vectors(model, word)) if request.htmx else show(model, word)


@blueprint.post("/<model>/bigrams")
@rules(Role.GUEST, cost=5, again=show)
def bigrams(model: Item) -> str:
    tables = models.ask(home(), g.workspace, model, "bigrams", fields())
    return render_template("parts/bigrams.html", tables=tables) if request.htmx else show(model, tables=tables)


@blueprint.post("/<model>/explain")
@rules(Role.GUEST, cost=5)
def explain(model: Item) -> str:
    result = models.ask(home(), g.workspace, model, "explain", fields())
    corpus = models.corpus_of(home(), g.workspace, model)
    sources = models.sources(home(), corpus, result) if corpus else None
    template = "parts/explanation.html" if request.htmx else "explain.html"
    return render_template(template, model=model, result=result, corpus=corpus, sources=sources)


@blueprint.post("/<model>/train")
@rules(cost=10, again=show)
def train_again(model: Item) -> Any:
    return go(url_for(".show", model=models.train_again(home(), caller(), model).id))


@blueprint.post("/<model>/never")
@rules(again=show)
def never(model: Item) -> Any:
    """Entries are added and taken out one by one, so that an older tab undoes nothing."""
    added = request.form.get("never", "")
    dropped = request.form.get("offer")
    models.set_never(home(), model, lambda before: [*(each for each in before if each != dropped), added])
    return go(url_for(".show", model=model.id, _anchor="never"))


@blueprint.post("/<model>/finish")
@rules(again=show)
def finish(model: Item) -> Any:
    submission.finish_early(home(), model)
    return go(url_for(".show", model=model.id))


@blueprint.get("/<model>/waiting")
@rules(Role.GUEST)
def waiting(model: Item) -> Any:
    """The page that waits for a screened copy asks this, and is loaded again once there is no more to wait for."""
    return make_response("", 204, refresh=not screening.is_pending(home(), model))


@blueprint.post("/<model>/share")
@rules(again=show)
def share(model: Item) -> Any:
    if request.form.keys() & {"withhold", "allow"}:  # a whole list would undo what another tab has added
        return amend(model)
    sharing.share(home(), model, parse(sharing.Sharing, fields()))
    return go(url_for(".show", model=model.id, _anchor="sharing"))


@blueprint.get("/<model>/exact")
def confirm_exact(model: Item) -> str:
    return render_template("sharing/exact.html", model=model, card=sharing.card(home(), model))


@blueprint.get("/<model>/key")
def confirm_new_key(model: Item) -> str:
    return render_template("sharing/key.html", model=model)


def _search() -> sharing.Search:
    return parse(sharing.Search, fields(), strict=False)


def _kept(model: Item) -> str:
    return render_template("sharing/kept.html", model=model, card=sharing.card(home(), model, _search()))


@blueprint.post("/<model>/phrases")
@rules(again=show)
def phrases(model: Item) -> str:
    return _kept(model) if request.htmx else show(model, search=_search())


@blueprint.post("/<model>/lists")
@rules(again=show)
def amend(model: Item) -> Any:
    sharing.amend(home(), model, parse(sharing.Amendment, request.form.to_dict(flat=False), strict=False))
    return _kept(model) if request.htmx else go(url_for(".show", model=model.id, _anchor="guests"))
