"""The application factory."""

from pathlib import Path
from typing import Any

import msgspec
from flask import Flask, Response, g
from flask_babel import Babel
from htmx_flask import Htmx

from nextword.api.files import suffixes_for
from nextword.api.options import BASES, CONTEXTS, KINDS, SEVERAL, SMOOTHERS, TOKENS, MeasureQuery
from nextword.interface.options import options_of
from webapp.services import learned, screening
from webapp.services.installation import Installation
from webapp.web import (
    api,
    charts,
    compare,
    corpora,
    display,
    errors,
    extension,
    formulas,
    guard,
    language,
    lessons,
    models,
    openapi,
    playground,
    plots,
    proxies,
    reports,
    status,
    throttle,
    workspace,
)
from webapp.web.counters import Counters

PACKAGE = Path(__file__).parent.parent
ROOT = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent  # in a wheel, or in a checkout


class App(Flask):
    def make_response(self, rv: Any) -> Response:
        """A view may return one of the typed results, which becomes JSON."""
        body, *rest = rv if isinstance(rv, tuple) else (rv,)
        if isinstance(body, msgspec.Struct):
            body = Response(msgspec.json.encode(body), mimetype="application/json")
        return super().make_response((body, *rest) if rest else body)


def create_app(home: Installation) -> Flask:
    app = App("webapp", root_path=str(ROOT))
    settings = home.settings
    app.config["MAX_FORM_PARTS"] = 1_020  # an upload's 1,000 files, and the form's other fields
    app.json.ensure_ascii = app.json.sort_keys = False  # type: ignore[attr-defined]
    app.extensions.update(nextword=home, counters=Counters(settings.redis_url))
    Htmx(app)
    Babel(app, default_translation_directories=str(PACKAGE / "translations"), locale_selector=language.language)
    if settings.public:
        app.wsgi_app = proxies.behind(app.wsgi_app, settings.proxies)  # type: ignore[method-assign,assignment]

    app.before_request(guard.before)
    app.after_request(guard.after)
    app.teardown_request(throttle.release)
    app.register_error_handler(Exception, errors.respond)
    for module in (api, openapi, playground, corpora, models, reports, status, compare, lessons, workspace, extension):
        app.register_blueprint(module.blueprint)

    _configure_templates(app, home)
    return app


def _configure_templates(app: Flask, home: Installation) -> None:
    settings = home.settings
    jinja = app.jinja_env
    jinja.trim_blocks = jinja.lstrip_blocks = True
    jinja.filters.update(number=display.number, percent=display.percent, size=display.size, shade=display.shade)
    jinja.filters.update(exact=display.exact, moment=display.moment)
    jinja.filters.update(say=language.say, translated=language.translate, name=language.name_of)
    shared: dict[str, Any] = {"charts": charts, "plots": plots, "formulas": formulas, "options_of": options_of}
    jinja.globals.update(shared, settings=settings, language=language.language, status_of=status.status_of)
    jinja.globals.update(
        limits=lambda: home.limits(g.get("workspace")), KINDS=KINDS, BASES=BASES, SMOOTHERS=SMOOTHERS, TOKENS=TOKENS
    )
    jinja.globals.update(
        suffixes_for=suffixes_for,
        SEVERAL=SEVERAL,
        can_learn=learned.can_learn,
        is_screened=screening.is_screened,
        CONTEXTS=CONTEXTS,
        MeasureQuery=MeasureQuery,
    )
