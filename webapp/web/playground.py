"""The home page: type, and see what a model expects."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, g, render_template, url_for
from flask_babel import gettext
from htmx_flask import request

from nextword.api.options import CompleteQuery, GenerateQuery, LearnQuery, MeasureQuery
from nextword.api.pretrained import finding
from nextword.interface.messages import Problem
from nextword.interface.options import parse
from nextword.views import draft
from webapp.services import builtins, corpora, models, opened, screening, texts, work
from webapp.services.items import Item, Role
from webapp.web.context import fields, find, go, home, rules, usable, visible
from webapp.web.identity import caller
from webapp.web.language import language, translate

blueprint = Blueprint("playground", __name__)


def _view(model: Item | None, text: str) -> draft.Draft | None:
    if not model or not model.has_result:
        return None
    models.check_length(home(), g.workspace, text)
    cursor = request.form.get("cursor", len(text), type=int)
    query = parse(MeasureQuery, {**fields(), "text": text.replace("\r\n", "\n")}, strict=False)
    served = opened.model(home(), model)
    # A transformer remembers the places that it has scored, so a growing draft costs it little.
    work.charge.get()(0 if work.is_slow(served) else work.to_score(served, text[-draft.SCORED :]))
    return draft.view(served, query, cursor) if served.engine.is_ready() else None


def _chosen_before() -> Item | None:
    with suppress(Problem):  # it may be gone
        model = find("model", request.cookies.get("model"), Role.GUEST)
        if (model.has_result or model.unfinished) and screening.answers_now(home(), model):
            return model
    return None


def _starting(model: Item | None) -> dict[str, Item | None]:
    return {"starting": model, "corpus": model and models.corpus_of(home(), g.workspace, model)}


@blueprint.get("/")
def index(text: str | None = None, stopped: str | None = None, learner: Item | None = None) -> str:
    listed = usable("model")
    if ref := request.values.get("model"):
        model: Item | None = find("model", ref, Role.GUEST)
    else:
        model = _chosen_before() or builtins.first_model(listed, language())
    if model and request.method == "GET" and screening.is_pending(home(), model):
        return render_template("waiting.html", model=model)
    if model and model.ref not in [other.ref for other in listed]:
        listed.insert(0, model)
    text = request.form.get("text", "") if text is None else text
    try:
        view = None if g.get("problem") else _view(model, text)
    except Problem as problem:
        if problem.code not in ("no_base", "damaged_file"):
            raise
        view = None
        g.problem = problem  # the page stays, so that another model can be chosen
    return render_template(
        "playground.html",
        models=listed,
        model=model,
        text=text,
        view=view,
        stopped=stopped,
        learner=learner,
        **_starting(find("model", request.args["starting"], Role.OWNER) if "starting" in request.args else None),
        query=GenerateQuery,
        completing=CompleteQuery,
        transformer=finding.status(),
    )


@blueprint.post("/")
@rules(cost=10, again=index)
def submit() -> Any:
    """The form, for a browser without scripts."""
    if "learn" in request.form:
        return learn()
    if "generate" not in request.form:
        return index()
    model = find("model", request.form.get("model"), Role.GUEST)
    result = models.ask(
        home(),
        g.workspace,
        model,
        "generate",
        fields("model", "generate", "context", "lines", "confidence", "reply_to"),
    )
    return index(result.text, result.stopped)


@blueprint.post("/learn")
@rules(cost=10, again=index)
def learn() -> Any:
    """Teach the model the draft. If it cannot learn, or is not the person's, start a new model from the draft."""
    model = find("model", request.form.get("model"), Role.GUEST)
    who = caller()
    writing = {name: request.form.get(name) for name in ("text", "reply_to")}
    if model.role == Role.OWNER and not texts.obstacle(home(), model):
        texts.learn(home(), model, writing)
        return render_template("parts/learned.html", learner=model) if request.htmx else index(learner=model)
    corpus = corpora.add(home(), who, [], parse(LearnQuery, writing).text, gettext("My writing"), {})
    return go(url_for(".index", model=models.for_autocomplete(home(), who, corpus, translate).id))


@blueprint.get("/starting/<model>")
def starting(model: Item) -> str:
    return render_template("parts/starting.html", **_starting(model))


@blueprint.post("/panel")
@rules(cost=2)
def panel() -> str:
    model = find("model", request.form.get("model"), Role.GUEST)
    return render_template("parts/panel.html", model=model, view=_view(model, request.form.get("text", "")))


@blueprint.get("/preparing")
def preparing() -> str:
    return render_template("parts/preparing.html", models=visible("model"), transformer=finding.status())
