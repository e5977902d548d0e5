"""Two to four models side by side."""

from flask import Blueprint, g, render_template
from flask_babel import gettext
from htmx_flask import request

from nextword.api.options import MeasureQuery
from nextword.interface.messages import Problem
from nextword.interface.options import parse
from nextword.views import comparison
from webapp.services import builtins, models
from webapp.services.items import Item, Role
from webapp.web.context import fields, find, home, rules, visible
from webapp.web.language import language

blueprint = Blueprint("compare", __name__, url_prefix="/compare")


def _to_start_with(ready: list[Item]) -> list[str]:
    """The models ticked at first: two of the newest model's corpus, or of the language's first one, and the demo."""
    corpus = next((model.parent for model in ready if not model.builtin), builtins.FIRST_CORPUS[language()])
    alike = [model.id for model in ready if model.parent == corpus][:2]
    demo = [model.id for model in ready if model.id == builtins.DEMOS[language()]]
    chosen = list(dict.fromkeys(alike + demo))
    return chosen if chosen[1:] else [model.id for model in ready[:2]]


@blueprint.get("")
def index(**compared: object) -> str:
    ready = [model for model in visible("model") if model.has_result]
    chosen = request.values.getlist("model") or _to_start_with(ready)
    example = gettext("We must work together to build a better future. Thank you for your help.")
    return render_template("compare.html", models=ready, chosen=chosen, example=example, **compared)


@blueprint.post("")
@rules(cost=10, again=index)
def run() -> str:
    refs = request.form.getlist("model")
    query = parse(MeasureQuery, fields("model"))
    if not 2 <= len(refs) <= 4:
        raise Problem("bad_option", "Choose two to four models.")
    compared = [find("model", ref, Role.GUEST) for ref in refs]
    result = comparison.compare([models.to_score(home(), g.workspace, each, query.text) for each in compared], query)
    if request.htmx:
        return render_template("parts/comparison.html", compared=compared, result=result)
    return index(compared=compared, result=result)
