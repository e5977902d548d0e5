"""Two to four models side by side."""

from flask import Blueprint, g, render_template
from htmx_flask import request

from nextword.interface.messages import Problem
from nextword.interface.options import parse
from nextword.queries.options import MeasureQuery
from nextword.views import comparison
from webapp.services import builtins, models, opened
from webapp.services.items import Role
from webapp.web.context import fields, find, home, rules, visible
from webapp.web.language import language

blueprint = Blueprint("compare", __name__, url_prefix="/compare")


@blueprint.get("")
def index(**compared: object) -> str:
    ready = [model for model in visible("model") if model.has_result]
    first = next((model for model in ready if not model.builtin), builtins.first_model(ready, language()))
    alike = sorted(ready, key=lambda model: model.parent != (first and first.parent))
    chosen = request.values.getlist("model") or [model.id for model in alike[:2]]
    return render_template("compare.html", models=ready, chosen=chosen, **compared)


@blueprint.post("")
@rules(cost=10, again=index)
def run() -> str:
    refs, text = request.form.getlist("model"), request.form.get("text", "")
    if not 2 <= len(refs) <= 4:
        raise Problem("bad_option", "Choose two to four models.")
    models.check_length(home(), g.workspace, text)
    compared = [find("model", ref, Role.GUEST) for ref in refs]
    result = comparison.compare(
        [opened.model(home(), model) for model in compared], parse(MeasureQuery, fields("model"))
    )
    if request.htmx:
        return render_template("parts/comparison.html", compared=compared, result=result)
    return index(compared=compared, result=result)
