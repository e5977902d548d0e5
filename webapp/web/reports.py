"""Scoring a long text, and the page of any report."""

from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from flask import Blueprint, render_template, request, url_for

from nextword.api.corpora import Point
from nextword.api.files import rowsheet, scoresheet
from nextword.interface.messages import Problem
from webapp.services import builtins, opened, reports
from webapp.services.items import Item, Role
from webapp.services.paging import page_of
from webapp.web.context import fields, find, go, home, rules, uploaded, visible
from webapp.web.identity import caller
from webapp.web.language import language

blueprint = Blueprint("reports", __name__, url_prefix="/reports")
PAGE = 40  # sentences or rows
_PLAYGROUND_FIELDS = ("cursor", "temperature", "top_k", "top_p", "max_tokens", "seed")  # its form posts here too


@blueprint.get("")
def index() -> str:
    models = [model for model in visible("model") if model.has_result]
    ref = request.values.get("model")
    model = find("model", ref, Role.GUEST) if ref else builtins.first_model(models, language())
    if model and model.role == Role.GUEST:
        models.insert(0, model)
    listed = [report for report in visible("report") if report.task != "lesson"]
    by_ref = {each.ref: each for each in models}
    subjects = {report.id: by_ref.get(report.options.get("model", "")) or _model_of(report) for report in listed}
    return render_template(
        "reports.html", models=models, model=model, reports=listed, subjects=subjects, measuring=reports.MeasureOptions
    )


def _model_of(report: Item) -> Item | None:
    with suppress(Problem):  # a share link may have been revoked since
        return find("model", report.options["model"], Role.GUEST) if "model" in report.options else None
    return None


@blueprint.post("")
@rules(cost=10, uploads=True, again=index)
def measure() -> Any:
    form = request.form
    values = fields("model", "text", "file", *_PLAYGROUND_FIELDS)
    if values.get("measure") != "rows":
        values.pop("id", None)  # the form sends a field that it hides
    report = reports.measure(
        home(), caller(), find("model", form.get("model"), Role.GUEST), uploaded(), form.get("text", ""), values
    )
    return go(url_for(".show", report=report.id))


@blueprint.get("/<report>")
@rules(cost=5)
def show(report: Item) -> str:
    shown: dict[str, Any] = {"report": report, "model": _model_of(report)}
    if report.state != "ready":
        return render_template("report.html", **shown)
    if report.task == "sweep":
        points = msgspec.convert(opened.report(home(), report)["points"], list[Point])
        return render_template("reports/sweep.html", points=points, **shown)
    if report.task == "rows":
        table = opened.rowsheet(home(), report)
        paging, places = _paged(table, rowsheet.ORDERINGS, len(table))
        return render_template("reports/rows.html", table=table, rows=table.rows(places), paging=paging, **shown)
    if report.task != "score":
        return render_template(f"reports/{report.task}.html", result=opened.report(home(), report), **shown)
    sheet = opened.scoresheet(home(), report)
    paging, places = _paged(sheet, scoresheet.ORDERINGS, len(sheet.texts))
    rows = zip(places, sheet.sentences(places, most_tokens=500), strict=True)
    return render_template("reports/score.html", sheet=sheet, rows=rows, paging=paging, **shown)


@blueprint.app_template_global()
def is_outdated(item: Item) -> bool:
    return item.kind == "report" and reports.is_outdated(home(), item)


class Paging(NamedTuple):
    by: str
    way: str  # up or down
    page: int
    pages: int


def _paged(
    sheet: scoresheet.Scoresheet | rowsheet.Rowsheet, orderings: tuple[str, ...], count: int
) -> tuple[Paging, list[int]]:
    """The sorting and the page that the URL asks for, and the indices of the rows on that page."""
    by = request.args.get("by", "")
    if by not in orderings:
        by = orderings[0]
    way = "up" if request.args.get("way") == "up" else "down"
    page = page_of(count, PAGE, request.args.get("page", 1, type=int))
    places = sheet.ordered(by, way == "down")[page.rows].tolist()
    return Paging(by, way, page.number, page.total), places
