"""Which workspace a request belongs to."""

from flask import after_this_request, g, request
from werkzeug.wrappers import Response

from nextword.interface.messages import Problem
from webapp.services import workspaces
from webapp.services.installation import PERSONAL
from webapp.services.workspaces import Caller
from webapp.web import throttle
from webapp.web.context import home

COOKIE = "nextword"
_COOKIE_SECONDS = 400 * 86_400  # browsers keep a cookie for 400 days at most


def identify() -> None:
    if not home().settings.public:
        g.workspace = PERSONAL
        return
    g.address = workspaces.address_of(home(), request.remote_addr or "")
    bearer = request.authorization.token if request.authorization and request.authorization.type == "bearer" else None
    g.key = bearer or request.cookies.get(COOKIE)
    g.workspace = workspaces.open_with(home(), g.key) if g.key else None
    if g.workspace and not bearer and request.endpoint == "playground.index":
        set_cookie(COOKIE, g.key)  # renew it, so that it does not expire
    if bearer and not g.workspace:
        raise Problem("unauthorized", "The key is wrong, was revoked, or its workspace has expired.")


def new_workspace() -> tuple[str, str]:
    throttle.count_new_workspace()
    return workspaces.create(home(), g.address)


def caller() -> Caller:
    """Who is about to store something. A browser gets its workspace then, so merely looking leaves no trace."""
    if not g.workspace:
        if request.blueprint == "api":
            raise Problem("unauthorized", "Get a key with POST /api/keys, and send it as Authorization: Bearer KEY.")
        g.workspace, g.key = new_workspace()
        set_cookie(COOKIE, g.key)
    return Caller(g.workspace, g.get("address", PERSONAL))


def set_cookie(name: str, value: str) -> None:
    """An empty value removes the cookie. Any proxy is trusted about HTTPS, since `secure` can only make it safer."""
    secure = request.is_secure or request.headers.get("X-Forwarded-Proto", "").startswith("https")

    @after_this_request
    def send(response: Response) -> Response:
        response.set_cookie(
            name, value, max_age=_COOKIE_SECONDS if value else 0, secure=secure, httponly=True, samesite="Lax"
        )
        return response
