"""One boundary turns every failure into a message: as JSON, as a fragment, on the refused form or on a page."""

from contextlib import suppress
from typing import Any

from flask import g, render_template
from htmx_flask import make_response, request
from werkzeug.exceptions import ClientDisconnected, HTTPException, MethodNotAllowed, NotFound, RequestEntityTooLarge

from nextword.interface.messages import Problem
from webapp.runtime.failures import problem_of
from webapp.store import database
from webapp.web.answers import Cause, Error
from webapp.web.context import current_rules, home
from webapp.web.language import say

STATUS = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "bad_method": 405,
    "changed": 409,
    "has_models": 409,
    "not_screened": 409,
    "not_ready": 409,
    "no_base": 409,
    "overtaken": 409,
    "too_large": 413,
    "bad_type": 415,
    "damaged_file": 422,
    "quota": 429,
    "rate_limited": 429,
    "internal": 500,
    "unavailable": 503,
    "base_away": 503,
    "out_of_memory": 503,
    "disk_full": 507,
}


def _problem(error: Exception) -> Problem:
    if isinstance(error, database.AWAY):
        if getattr(getattr(error, "orig", None), "sqlite_errorname", "") == "SQLITE_FULL":
            return Problem("disk_full", "The server’s disk is full. Delete something, or try again later.")
        return Problem("unavailable", "The database did not answer. Try again in a moment.")
    limits = home().limits(g.get("workspace"))
    match error:
        case RequestEntityTooLarge() if current_rules().uploads:
            return Problem(
                "too_large",
                "An upload can have %(limit)s MB and 1,000 files. Put more files in a zip.",
                limit=limits.upload_mb,
            )
        case RequestEntityTooLarge():
            return Problem(
                "too_large",
                "A query can have %(limit)s characters. Send a longer text as a report.",
                limit=limits.query_characters,
            )
        case NotFound():
            return Problem("not_found", "There is no such page.")
        case MethodNotAllowed():
            return Problem("bad_method", "This address does not take %(method)s requests.", method=request.method[:20])
        case ClientDisconnected() | BlockingIOError() | ConnectionResetError():
            return Problem("bad_request", "The request stalled or was cut short, so nothing of it was kept.")
        case HTTPException():
            return Problem("bad_request", "The request is malformed.")
    return problem_of(error)


def respond(error: Exception) -> Any:
    g.problem = problem = _problem(error)
    status = STATUS.get(problem.code, 400)
    headers = {}
    if problem.code == "rate_limited":
        headers["Retry-After"] = "60"
    elif status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, MethodNotAllowed):
        headers["Allow"] = ", ".join(error.valid_methods or ())
    if request.path.startswith(("/api/", "/healthz")):
        return Error(Cause(problem.code, say(problem.message))), status, headers
    if request.htmx:
        return make_response(
            render_template("parts/problem.html"), status, headers, retarget="#problem", reswap="innerHTML"
        )
    again = current_rules().again  # the view that shows the refused form again
    if again and g.get("admitted") and isinstance(error, Problem):
        with suppress(Problem):
            return again(**(request.view_args or {})), status, headers
    return render_template("error.html", status=status), status, headers
