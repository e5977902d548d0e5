"""Scoring a long text, and the page of any report."""

from contextlib import suppress
from typing import Any

import msgspec
from flask import Blueprint, render_template, request, url_for

from nextword.evaluation.scoresheet import ORDERINGS
from nextword.interface.messages import Problem
from nextword.training.sweep import Point
from webapp.services import builtins, opened, reports
from webapp.services.items import Item, Role
from webapp.web.context import fields, find, go, home, rules, uploaded, visible
from webapp.web.identity import caller
from webapp.web.language import language

blueprint = Blueprint("reports", __name__, url_prefix="/reports")
PAGE = 40  # sentences


@blueprint.get("")
def index() -> str:
    models, ref = [model for model in visible("model") if model.has_result], request.values.get("model")
    model = find("model", ref, Role.GUEST) if ref else builtins.first_model(models, language())
    models = [model, *models] if model and model.role == Role.GUEST else models
    listed = [report for report in visible("report") if report.task != "lesson"]
    return render_template("reports.html", models=models, model=model, reports=listed, measuring=reports.MeasureOptions)


@blueprint.post("")
@rules(cost=10, uploads=True, again=index)
def measure() -> Any:
    form = request.form
    values = fields(
        "model", "text", "file", "cursor", "temperature", "top_k", "top_p", "max_tokens", "seed"
    )  # the editor's
    report = reports.measure(
        home(), caller(), find("model", form.get("model"), Role.GUEST), uploaded(), form.get("text", ""), values
    )
    return go(url_for(".show", report=report.id))


@blueprint.get("/<report>")
@rules(cost=5)
def show(report: Item) -> str:
    shown: dict[str, Any] = {"report": report, "model": None}
    with suppress(Problem):  # a share link may have been revoked since
        shown["model"] = find("model", report.options.get("model"), Role.GUEST)
    if report.state != "ready":
        return render_template("report.html", **shown)
    if report.task == "sweep":
        points = msgspec.convert(opened.report(home(), report)["points"], list[Point])
        return render_template("reports/sweep.html", points=points, **shown)
    if report.task != "score":
        return render_template(f"reports/{report.task}.html", result=opened.report(home(), report), **shown)
    sheet, by = opened.scoresheet(home(), report), request.args.get("by", "")
    by, descending = by if by in ORDERINGS else ORDERINGS[0], request.args.get("way") != "up"
    pages = max(-(-len(sheet.texts) // PAGE), 1)
    page = min(max(request.args.get("page", 1, type=int), 1), pages)
    places = sheet.ordered(by, descending)[(page - 1) * PAGE : page * PAGE].tolist()
    rows = zip(places, sheet.sentences(places, most_tokens=500), strict=True)
    return render_template(
        "reports/score.html", sheet=sheet, rows=rows, by=by, descending=descending, page=page, pages=pages, **shown
    )
