"""The workspace page: limits, keys, erasing everything; and the language switch."""

import re
from typing import Any

from flask import Blueprint, g, render_template, request, url_for

from nextword.interface.messages import Problem
from webapp.services import quotas, workspaces
from webapp.services.installation import PERSONAL
from webapp.web.context import go, home, rules
from webapp.web.identity import COOKIE, caller, set_cookie
from webapp.web.language import LANGUAGES

blueprint = Blueprint("workspace", __name__)


@blueprint.get("/workspace")
def index(**news: object) -> str:
    return render_template("workspace.html", usage=quotas.usage(home(), g.workspace), **news)


def _in_public_mode() -> None:
    if not home().settings.public:
        raise Problem("not_available", "Personal mode has one workspace, and needs no key.")


@blueprint.post("/workspace/keys")
@rules(cost=10, again=index)
def add_key() -> str:
    _in_public_mode()
    return index(key=workspaces.add_key(home(), caller().workspace))


@blueprint.post("/workspace/revoke")
@rules(again=index)
def revoke() -> Any:
    _in_public_mode()
    set_cookie(COOKIE, workspaces.replace_keys(home(), caller().workspace))
    return go(url_for(".index", revoked=1))


@blueprint.post("/workspace/open")
@rules(cost=10, again=index)
def enter() -> Any:
    _in_public_mode()
    key = request.form.get("key", "").strip()
    workspace = workspaces.open_with(home(), key)
    if not workspace:
        raise Problem("unauthorized", "The key is wrong, was revoked, or its workspace has expired.")
    if workspace != g.workspace and quotas.usage(home(), g.workspace).stored and not request.form.get("leave"):
        raise Problem("bad_option", "This browser has a workspace with things in it. Tick the box to leave it.")
    set_cookie(COOKIE, key)
    return go(url_for("models.index"))


@blueprint.post("/workspace/erase")
@rules(again=index)
def erase() -> Any:
    if not request.form.get("sure"):
        raise Problem("bad_option", "Tick the box to confirm.")
    if not g.workspace:
        return index(no_workspace=True)
    workspaces.erase(home(), g.workspace)
    set_cookie(COOKIE, "")
    g.workspace = g.workspace if g.workspace == PERSONAL else None
    return index(erased=True)


@blueprint.post("/language")
def switch_language() -> Any:
    chosen = request.form.get("language")
    if chosen in LANGUAGES:
        set_cookie("language", chosen)
    back = request.form.get("back", "")
    return go(back if re.fullmatch(r"/(?!/)[\w/?&=.-]*", back, re.ASCII) else "/")
