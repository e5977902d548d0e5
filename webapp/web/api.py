"""The JSON API."""

from collections.abc import Callable
from typing import Any, NamedTuple

from flask import Blueprint, g, request

from nextword.api.corpora import Matches
from nextword.api.options import Cutting, LearnQuery, NeverList, ReadingOptions, TrainingOptions
from nextword.interface.messages import Problem, excerpt
from nextword.interface.messages import translatable as _
from nextword.interface.options import Options, parse
from webapp.services import corpora, deletion, items, models, reports, sharing, submission, texts
from webapp.services.items import Item, Role
from webapp.web import answers, downloads, keystrokes, throttle
from webapp.web.context import SECTIONS, View, attached_files, fields, find, home, rules, uploaded, visible
from webapp.web.identity import caller, new_workspace
from webapp.web.language import name_of

blueprint = Blueprint("api", __name__)


class Operation(NamedTuple):
    """What the OpenAPI document says of a route."""

    method: str
    path: str
    summary: str
    answer: type | None  # a result’s class, or bytes for a file
    status: int = 200
    options: type[Options] | None = None
    extra: tuple[str, ...] = ()  # fields besides the options; with `file`, the body is a form and not JSON


OPERATIONS: list[Operation] = []


def operation(*args: Any, **kwargs: Any) -> Callable[[View], View]:
    """Register a route, and describe it for the OpenAPI document. The arguments are those of `Operation`."""
    described = Operation(*args, **kwargs)
    OPERATIONS.append(described)
    return blueprint.route(described.path, methods=[described.method])


def _body() -> dict[str, object]:
    if not request.is_json:
        raise Problem("bad_type", "Send JSON, with the header Content-Type: application/json.")
    try:
        body = request.get_json(silent=True)
    except RecursionError:
        body = None
    if not isinstance(body, dict):
        raise Problem("bad_json", "The body must be a JSON object.")
    return body


def _form(*without: str) -> dict[str, str]:
    if request.is_json:
        raise Problem("bad_type", "Send a multipart form, not JSON.")
    return fields("file", *without)


def _accepted(item: Item) -> Any:
    return answers.brief(item), 202, {"Location": f"{request.script_root}/api/{SECTIONS[item.kind]}/{item.id}"}


@operation("GET", "/healthz", _("Answers once the app can serve."), answers.Health)
def health() -> Any:
    home().check_health()
    return answers.Health(True, ["redis"] if throttle.is_degraded() else None)


@operation("POST", "/api/keys", _("In public mode: make a workspace and get its key."), answers.Key, 201)
def create_key() -> Any:
    if not home().settings.public:
        raise Problem("not_available", "Personal mode has one workspace, and needs no key.")
    return answers.Key(new_workspace()[1]), 201


@operation("GET", "/api/corpora", _("List the built-in corpora and yours."), answers.Corpora)
def list_corpora() -> Any:
    return answers.Corpora(list(map(answers.brief, visible("corpus"))))


@operation(
    "POST",
    "/api/corpora",
    _("Add a corpus from files or text."),
    answers.Corpus,
    202,
    ReadingOptions,
    ("file", "text", "name"),
)
@rules(cost=10, uploads=True)
def add_corpus() -> Any:
    who = caller()
    form = request.form
    return _accepted(
        corpora.add(home(), who, uploaded(), form.get("text", ""), form.get("name"), _form("text", "name"))
    )


@operation("GET", "/api/corpora/<corpus>", _("A corpus’s state and figures."), answers.Corpus)
@rules(Role.READER)
def show_corpus(corpus: Item) -> Any:
    return answers.whole(corpus)


@operation("PATCH", "/api/corpora/<corpus>", _("Rename a corpus."), answers.Corpus, extra=("name",))
def rename_corpus(corpus: Item) -> Any:
    items.rename(home(), corpus, _body().get("name"))
    return answers.brief(find("corpus", corpus.id, Role.OWNER))


@operation(
    "POST",
    "/api/corpora/<corpus>/read",
    _("Read a corpus’s files again, with other settings."),
    answers.Corpus,
    202,
    ReadingOptions,
)
@rules(cost=10)
def read_again(corpus: Item) -> Any:
    return _accepted(corpora.read_again(home(), caller(), corpus, _body()))


@operation(
    "POST",
    "/api/corpora/<corpus>/text",
    _("Add files or text to a corpus."),
    answers.Corpus,
    202,
    corpora.Addition,
    ("file", "text"),
)
@rules(cost=10, uploads=True)
def add_text(corpus: Item) -> Any:
    return _accepted(
        corpora.add_text(home(), caller(), corpus, uploaded(), request.form.get("text", ""), _form("text"))
    )


@operation(
    "POST", "/api/corpora/<corpus>/search", _("Count a phrase, and show it in context."), Matches, extra=("text",)
)
@rules(Role.READER, cost=5)
def search(corpus: Item) -> Any:
    return corpora.search(home(), corpus, _body())


@operation(
    "POST",
    "/api/corpora/<corpus>/sweeps",
    _("Try many n-gram models on a corpus."),
    answers.Report,
    202,
    reports.SweepOptions,
)
@rules(Role.READER, cost=10)
def sweep(corpus: Item) -> Any:
    return _accepted(reports.sweep(home(), caller(), corpus, _body()))


@operation("GET", "/api/corpora/<corpus>/texts", _("List a corpus’s files, pasted and learned texts."), texts.Texts)
@rules(cost=5)
def list_texts(corpus: Item) -> Any:
    return texts.listed(home(), corpus, {"page": request.args.get("page")})


@operation("DELETE", "/api/corpora/<corpus>/texts/<text>", _("Remove a text from a corpus and its models."), None, 204)
@rules(cost=10)
def remove_text(corpus: Item, text: str) -> Any:
    texts.remove(home(), corpus, text)
    return "", 204


@operation("DELETE", "/api/corpora/<corpus>", _("Delete a corpus. If it has models, add ?models=delete."), None, 204)
def delete_corpus(corpus: Item) -> Any:
    with_models = request.args.get("models") == "delete"
    deletion.delete(home(), [corpus], None if with_models else deletion.unless_it_has_models)
    return "", 204


@operation("GET", "/api/models", _("List the built-in models and yours."), answers.Models)
def list_models() -> Any:
    return answers.Models(list(map(answers.brief, visible("model"))))


@operation(
    "POST",
    "/api/models",
    _("Train a model. With a base and no corpus, it is the bare base."),
    answers.Model,
    202,
    TrainingOptions,
    ("corpus", "name", "valid", "test", "vocabulary", "never"),
)
@rules(cost=10, uploads=True)
def train() -> Any:
    """The body is JSON, or a multipart form if there are files."""
    who = caller()
    body: dict[str, object] = {**fields(), **attached_files()} if request.mimetype == "multipart/form-data" else _body()
    ref = body.pop("corpus", None)
    corpus = find("corpus", ref, Role.READER) if ref else None
    return _accepted(models.train(home(), who, corpus, body.pop("name", None), body))


@operation(
    "POST",
    "/api/imports",
    _("Import an ARPA or .nextword file as a model."),
    answers.Model,
    202,
    Cutting,
    ("file", "name"),
)
@rules(cost=10, uploads=True)
def import_model() -> Any:
    return _accepted(models.import_file(home(), caller(), uploaded(), request.form.get("name"), _form("name")))


@operation("GET", "/api/models/<model>", _("A model’s state, sizes and held-out figures."), answers.Model)
@rules(Role.GUEST)
def show_model(model: Item) -> Any:
    return answers.whole(models.as_seen(home(), model))


@operation(
    "PATCH",
    "/api/models/<model>",
    _("Rename or share a model."),
    answers.Model,
    200,
    sharing.Sharing,
    ("name", "never"),
)
def change_model(model: Item) -> Any:
    body = _body()
    wishes = parse(sharing.Sharing, {name: value for name, value in body.items() if name not in ("name", "never")})
    never = parse(NeverList, body, strict=False).never
    if "name" in body:
        items.rename(home(), model, body["name"])
    if body.get("never") is not None:
        models.set_never(home(), model, lambda _before: never or [])
    sharing.share(home(), model, wishes)
    return answers.whole(find("model", model.id, Role.OWNER))


@operation(
    "POST",
    "/api/models/<model>/phrases",
    _("Search the phrases that guests can get."),
    sharing.Kept,
    200,
    sharing.Search,
)
@rules(cost=2)
def phrases(model: Item) -> Any:
    return sharing.phrases(home(), model, parse(sharing.Search, _body()))


@operation(
    "POST",
    "/api/models/<model>/learn",
    _("Add a text to a model’s corpus. The next completion knows it."),
    texts.Text,
    200,
    LearnQuery,
)
@rules(Role.TYPIST, cost=10)
def learn(model: Item) -> Any:
    return texts.learn(home(), model, _body())


@operation("DELETE", "/api/models/<model>", _("Delete a model."), None, 204)
def delete_model(model: Item) -> Any:
    deletion.delete(home(), [model])
    return "", 204


@operation(
    "POST",
    "/api/models/<model>/train",
    _("Train a model again, in place, on its corpus as it is now."),
    answers.Model,
    202,
)
@rules(cost=10)
def train_again(model: Item) -> Any:
    return _accepted(models.train_again(home(), caller(), model))


@operation("POST", "/api/models/<model>/cancel", _("Stop training, and keep nothing."), answers.Model)
def cancel(model: Item) -> Any:
    submission.cancel(home(), model)
    return answers.brief(find("model", model.id, Role.OWNER))


@operation(
    "POST", "/api/models/<model>/finish", _("Stop a neural run early, and keep its best checkpoint."), answers.Model
)
def finish(model: Item) -> Any:
    submission.finish_early(home(), model)
    return answers.brief(model)


def _add_query(name: str, query: models.Query) -> None:
    """Register the route of one of `models.QUERIES`."""

    def ask(model: Item) -> Any:
        body = _body()
        if name == "score":
            several = body.pop("texts", None)
            if several is not None:
                return models.score_texts(home(), g.workspace, model, several, body)
        if name == "complete":
            with keystrokes.answering(excerpt(body.pop("typist", None) or "")):
                return models.ask(home(), g.workspace, model, name, body)
        return models.ask(home(), g.workspace, model, name, body)

    ask.__name__ = name
    guarded = rules(Role.WIDGET if name == "complete" else Role.GUEST, query.cost)(ask)
    operation(
        "POST",
        f"/api/models/<model>/{name}",
        query.summary,
        query.answer,
        200,
        query.options,
        {"score": ("texts",), "complete": ("typist",)}.get(name, ()),
    )(guarded)


for _name, _query in models.QUERIES.items():
    _add_query(_name, _query)


@operation("GET", "/api/models/<model>/export.<suffix>", _("Download as nextword, arpa, arpa.gz or vec."), bytes)
@rules(Role.GUEST, cost=200, downloads=True)
def export(model: Item, suffix: str) -> Any:
    return downloads.attachment(models.download(home(), model, f".{suffix}"), f"{name_of(model)}.{suffix}")


@operation(
    "POST",
    "/api/models/<model>/reports",
    _("Score or evaluate files, in the worker."),
    answers.Report,
    202,
    reports.MeasureOptions,
    ("file", "text"),
)
@rules(Role.GUEST, cost=10, uploads=True)
def measure(model: Item) -> Any:
    return _accepted(reports.measure(home(), caller(), model, uploaded(), request.form.get("text", ""), _form("text")))


@operation("GET", "/api/reports/<report>", _("A report’s state."), answers.Report)
def show_report(report: Item) -> Any:
    return answers.whole(report)


@operation("GET", "/api/reports/<report>/result.<suffix>", _("Download a report as json or, for scores, csv."), bytes)
@rules(cost=50, downloads=True)
def result(report: Item, suffix: str) -> Any:
    return downloads.of_report(report, suffix, request.args.get("by"), request.args.get("way") == "down")


@operation("DELETE", "/api/reports/<report>", _("Delete a report."), None, 204)
def delete_report(report: Item) -> Any:
    deletion.delete(home(), [report])
    return "", 204
