"""What every request passes before its view, and the headers that every answer gets."""

import re

from flask import current_app, g, request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.wrappers import Response

from nextword.interface.messages import Problem
from webapp.services import workspaces
from webapp.services.items import ROLE_OF_KEY, Role
from webapp.web import identity, scopes, throttle
from webapp.web.context import Rules, current_rules, find, home

_LOCALHOST = re.compile(r"((.+\.)?localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_EXTENSIONS = ("chrome-extension://", "moz-extension://")  # how their origins start
_PROXY_HEADERS = ("FORWARDED", "X_FORWARDED_FOR", "X_FORWARDED_HOST", "X_FORWARDED_PROTO", "X_REAL_IP", "VIA")
_BYTES_A_CHARACTER = 12  # the most that one takes in a form or in JSON
_OTHER_FIELDS = 100_000  # bytes that a query's body may have besides its text
_HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
]
_OPEN_TO_OTHER_SITES = [
    ("Access-Control-Allow-Origin", "*"),
    ("Access-Control-Allow-Headers", "Content-Type"),
    ("Access-Control-Max-Age", "86400"),
]


def before() -> None:
    g.workspace = None
    public = home().settings.public
    if not public and _from_afar():
        raise Problem(
            "forbidden",
            "In personal mode Nextword answers only at localhost, without a proxy. To host it, set NEXTWORD_PUBLIC=1.",
        )
    if request.endpoint in (None, "static", "api.health") or request.method == "OPTIONS":
        return
    rules = current_rules()
    if request.method not in ("GET", "HEAD") and not _has_embeddable_key():
        _refuse_other_sites()
    identity.identify()
    scopes.enter(from_widget=_has_embeddable_key())
    if public:
        throttle.admit(rules.cost, _traffic(rules))
    arguments = request.view_args or {}
    for kind in arguments.keys() & {"corpus", "model", "report"}:
        arguments[kind] = find(kind, arguments[kind], rules.needs)
        if public and arguments[kind].role == Role.TYPIST:
            workspaces.keep_alive(home(), arguments[kind].workspace)
    g.admitted = True
    _limit_body(rules.uploads)


def _traffic(rules: Rules) -> str:
    """The kind of request, for the limits on how many a visitor may have at once."""
    if rules.downloads:
        return "download"
    if rules.uploads and request.mimetype == "multipart/form-data":
        return "upload"
    return "query"


def _from_afar() -> bool:
    """Whether the request shows signs of a proxy, or of a host name that was pointed at this machine."""
    if not _LOCALHOST.fullmatch(request.host) or any(f"HTTP_{name}" in request.environ for name in _PROXY_HEADERS):
        return True
    if request.environ.get("SERVER_PROTOCOL") == "HTTP/1.0":  # nginx's default; no browser speaks it
        return True
    # A page elsewhere may link here or hold the widget, and at localhost a browser then says `cross-site`.
    if request.headers.get("Sec-Fetch-Site") == "cross-site":
        return False
    # An extension that may read some site at localhost is not called that. It gets what its key gives, and no more.
    if request.headers.get("Origin", "").startswith(_EXTENSIONS) and _has_embeddable_key():
        return False
    pages = (request.headers.get(name, "").partition("://")[2].partition("/")[0] for name in ("Origin", "Referer"))
    return any(host and not _LOCALHOST.fullmatch(host) for host in pages)


def _has_embeddable_key() -> bool:
    """Whether the address has a widget's key or a typing key, and the route is one for such keys."""
    model = (request.view_args or {}).get("model", "")
    role = ROLE_OF_KEY.get(getattr(model, "ref", model)[:2])
    return role in (Role.WIDGET, Role.TYPIST) and current_rules().needs in (Role.WIDGET, Role.TYPIST)


def _refuse_other_sites() -> None:
    """Browsers say where a request comes from, and pages cannot change that. Scripts send neither header."""
    site = request.headers.get("Sec-Fetch-Site")
    if site:
        is_foreign = site not in ("same-origin", "none")
    else:
        origin = request.headers.get("Origin")
        is_foreign = bool(origin and origin.partition("://")[2] != request.host)
    if is_foreign:
        raise Problem("forbidden", "This request came from another site’s page.")


def _limit_body(uploads: bool) -> None:
    limits = home().limits(g.workspace)
    largest_query = _BYTES_A_CHARACTER * limits.query_characters + _OTHER_FIELDS
    largest = limits.upload_mb * 10**6 if uploads else largest_query
    request.max_content_length = request.max_form_memory_size = largest + 1
    if (request.content_length or 0) > largest:
        raise RequestEntityTooLarge
    if request.content_length is not None:  # then werkzeug checks that all of it arrives
        request.environ.pop("wsgi.input_terminated", None)
    if request.method in ("POST", "PATCH") and request.mimetype != "multipart/form-data":
        # werkzeug would cut a chunked body at the limit without a word, and parse any number of fields.
        body = request.get_data()
        if len(body) > largest or (not request.is_json and body.count(b"&") > current_app.config["MAX_FORM_PARTS"]):
            raise RequestEntityTooLarge


def after(response: Response) -> Response:
    throttle.answered(response)
    response.headers.extend(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    if _has_embeddable_key() or request.endpoint == "static":  # a page elsewhere imports the client's modules
        response.headers.extend(_OPEN_TO_OTHER_SITES)
    return response
