"""The JSON API."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

from flask import Blueprint, g, request

from webapp.lm.options import TrainingOptions
from webapp.messages import Problem
from webapp.messages import translatable as _
from webapp.options import parse
from webapp.services import corpora, deletion, items, jobs, models, reports, screening, sharing, submission
from webapp.services.items import Item, Role
from webapp.text.options import ReadingOptions
from webapp.web import downloads
from webapp.web.context import SECTIONS, View, fields, find, home, rules, uploaded, visible
from webapp.web.identity import caller, new_workspace
from webapp.web.language import name_of, say

blueprint = Blueprint("api", __name__)


class Operation(NamedTuple):
    """What the OpenAPI document says of a route."""

    method: str
    path: str
    summary: str
    answer: str  # the name of its schema
    status: int = 200
    options: type | None = None
    extra: tuple[str, ...] = ()  # fields besides the options; with `file`, the body is a form and not JSON


OPERATIONS: list[Operation] = []


def operation(*args: Any, **kwargs: Any) -> Callable[[View], View]:
    OPERATIONS.append(described := Operation(*args, **kwargs))
    return blueprint.route(described.path, methods=[described.method])


def _body() -> dict[str, Any]:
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


def described(item: Item) -> dict[str, Any]:
    told = {"id": item.ref, "name": name_of(item), "state": item.state, "builtin": item.builtin, **(item.summary or {})}
    told |= {"options": item.options, "bytes": item.upload_bytes + item.result_bytes}
    if "notes" in told:
        told["notes"] = list(map(say, told["notes"]))
    if item.kind == "model" and item.role > Role.GUEST:
        told |= {"corpus": item.parent, "share_key": item.share_key, "widget_key": item.widget_key}
        told |= {"downloadable": item.downloadable, "exact": item.exact_link}
    if item.progress:
        told["progress"] = {"stage": say(item.progress["stage"]), "fraction": item.progress["fraction"]}
    if item.error:
        told["error"] = {"code": item.error["code"], "message": say(item.error)}
    return told


def _with_place(item: Item) -> dict[str, Any]:
    return described(item) | ({"place": place} if (place := jobs.place(home(), item)) else {})


def _accepted(item: Item) -> Any:
    return described(item), 202, {"Location": f"{request.script_root}/api/{SECTIONS[item.kind]}/{item.id}"}


@operation("GET", "/healthz", _("Answers once the app can serve."), "Health")
def health() -> Any:
    home().check_health()
    return {"ok": True}


@operation("POST", "/api/keys", _("In public mode: make a workspace and get its key."), "Key", 201)
def create_key() -> Any:
    if not home().settings.public:
        raise Problem("not_available", "Personal mode has one workspace, and needs no key.")
    return {"key": new_workspace()[1]}, 201


@operation("GET", "/api/corpora", _("List the built-in corpora and yours."), "Items")
def list_corpora() -> Any:
    return {"items": list(map(described, visible("corpus")))}


@operation(
    "POST", "/api/corpora", _("Add a corpus from files or text."), "Item", 202, ReadingOptions, ("file", "text", "name")
)
@rules(cost=10, uploads=True)
def add_corpus() -> Any:
    who, form = caller(), request.form
    return _accepted(
        corpora.add(home(), who, uploaded(), form.get("text", ""), form.get("name"), _form("text", "name"))
    )


@operation("GET", "/api/corpora/<corpus>", _("A corpus’s state and figures."), "Item")
@rules(Role.READER)
def show_corpus(corpus: Item) -> Any:
    return _with_place(corpus) | corpora.account(home(), corpus, say)


@operation("PATCH", "/api/corpora/<corpus>", _("Rename a corpus."), "Item", extra=("name",))
def rename_corpus(corpus: Item) -> Any:
    items.rename(home(), corpus, _body().get("name"))
    return described(find("corpus", corpus.id, Role.OWNER))


@operation(
    "POST",
    "/api/corpora/<corpus>/read",
    _("Read a corpus’s files again, with other settings."),
    "Item",
    202,
    ReadingOptions,
)
@rules(cost=10)
def read_again(corpus: Item) -> Any:
    return _accepted(corpora.read_again(home(), caller(), corpus, _body()))


@operation(
    "POST", "/api/corpora/<corpus>/search", _("Count a phrase, and show it in context."), "Matches", extra=("text",)
)
@rules(Role.READER, cost=5)
def search(corpus: Item) -> Any:
    return corpora.search(home(), corpus, _body())


@operation(
    "POST", "/api/corpora/<corpus>/sweeps", _("Try many n-gram models on a corpus."), "Item", 202, reports.SweepOptions
)
@rules(Role.READER, cost=10)
def sweep(corpus: Item) -> Any:
    return _accepted(reports.sweep(home(), caller(), corpus, _body()))


@operation("DELETE", "/api/corpora/<corpus>", _("Delete a corpus. If it has models, add ?models=delete."), "", 204)
def delete_corpus(corpus: Item) -> Any:
    with_models = request.args.get("models") == "delete"
    deletion.delete(home(), [corpus], None if with_models else deletion.unless_it_has_models)
    return "", 204


@operation("GET", "/api/models", _("List the built-in models and yours."), "Items")
def list_models() -> Any:
    return {"items": list(map(described, visible("model")))}


@operation("POST", "/api/models", _("Train a model."), "Item", 202, TrainingOptions, ("corpus", "name"))
@rules(cost=10)
def train() -> Any:
    who, body = caller(), _body()
    if not (corpus := body.pop("corpus", None)):
        raise Problem("bad_option", "Give the id of a corpus.")
    return _accepted(models.train(home(), who, find("corpus", corpus, Role.READER), body.pop("name", None), body))


@operation(
    "POST",
    "/api/imports",
    _("Import an ARPA or .nextword file as a model."),
    "Item",
    202,
    models.ImportOptions,
    ("file", "name"),
)
@rules(cost=10, uploads=True)
def import_model() -> Any:
    return _accepted(models.import_file(home(), caller(), uploaded(), request.form.get("name"), _form("name")))


@operation("GET", "/api/models/<model>", _("A model’s state, sizes and held-out figures."), "Item")
@rules(Role.GUEST)
def show_model(model: Item) -> Any:
    return _with_place(models.as_seen(home(), model)) | _screening(model)


def _screening(model: Item) -> dict[str, Any]:
    if model.role != Role.OWNER:
        return {"screened": screening.is_screened(model)}
    if not screening.copy_of(home(), model):
        return {}
    card = sharing.card(home(), model)
    copy = described(card["copy"])
    told = {name: copy[name] for name in ("state", "error", "withheld") if name in copy}
    return {"screening": {**told, **asdict(card["wishes"]), "found": card["found"]}}


@operation("PATCH", "/api/models/<model>", _("Rename or share a model."), "Item", 200, sharing.Sharing, ("name",))
def change_model(model: Item) -> Any:
    body = _body()
    wishes = parse(sharing.Sharing, {name: value for name, value in body.items() if name != "name"})
    if "name" in body:
        items.rename(home(), model, body["name"])
    sharing.share(home(), model, wishes)
    return described(find("model", model.id, Role.OWNER)) | _screening(model)


@operation("DELETE", "/api/models/<model>", _("Delete a model."), "", 204)
def delete_model(model: Item) -> Any:
    deletion.delete(home(), [model])
    return "", 204


@operation("POST", "/api/models/<model>/cancel", _("Stop training, and keep nothing."), "Item")
def cancel(model: Item) -> Any:
    submission.cancel(home(), model)
    return described(find("model", model.id, Role.OWNER))


@operation("POST", "/api/models/<model>/finish", _("Stop a neural run early, and keep its best checkpoint."), "Item")
def finish(model: Item) -> Any:
    submission.finish_early(home(), model)
    return described(model)


def _add_query(name: str, query: models.Query) -> None:
    def ask(model: Item) -> Any:
        return models.ask(home(), g.workspace, model, name, _body())

    ask.__name__ = name
    guarded = rules(Role.WIDGET if name == "complete" else Role.GUEST, query.cost)(ask)
    operation("POST", f"/api/models/<model>/{name}", query.summary, name.capitalize(), 200, query.options)(guarded)


for _name, _query in models.QUERIES.items():
    _add_query(_name, _query)


@operation("GET", "/api/models/<model>/export.<suffix>", _("Download as nextword, arpa, arpa.gz or vec."), "File")
@rules(Role.GUEST, cost=200)
def export(model: Item, suffix: str) -> Any:
    return downloads.attachment(models.download(home(), model, f".{suffix}"), f"{name_of(model)}.{suffix}")


@operation(
    "POST",
    "/api/models/<model>/reports",
    _("Score or evaluate files, in the worker."),
    "Item",
    202,
    reports.MeasureOptions,
    ("file", "text"),
)
@rules(Role.GUEST, cost=10, uploads=True)
def measure(model: Item) -> Any:
    return _accepted(reports.measure(home(), caller(), model, uploaded(), request.form.get("text", ""), _form("text")))


@operation("GET", "/api/reports/<report>", _("A report’s state."), "Item")
def show_report(report: Item) -> Any:
    return _with_place(report)


@operation("GET", "/api/reports/<report>/result.<suffix>", _("Download a report as json or, for scores, csv."), "File")
@rules(cost=50)
def result(report: Item, suffix: str) -> Any:
    return downloads.of_report(report, suffix)


@operation("DELETE", "/api/reports/<report>", _("Delete a report."), "", 204)
def delete_report(report: Item) -> Any:
    deletion.delete(home(), [report])
    return "", 204
