"""The workspace page: limits, keys, erasing everything; and the language switch."""

import re
from typing import Any

from flask import Blueprint, g, render_template, request, url_for

from webapp.messages import Problem
from webapp.services import quotas, workspaces
from webapp.web.context import go, home, rules
from webapp.web.identity import COOKIE, caller, set_cookie
from webapp.web.language import LANGUAGES

blueprint = Blueprint("workspace", __name__)


@blueprint.get("/workspace")
def index(key: str | None = None) -> str:
    keys = workspaces.count_keys(home(), g.workspace) if g.workspace else 0
    return render_template("workspace.html", usage=quotas.usage(home(), g.workspace), keys=keys, key=key)


def _in_public_mode() -> None:
    if not home().settings.public:
        raise Problem("not_available", "Personal mode has one workspace, and needs no key.")


@blueprint.post("/workspace/keys")
@rules(cost=10, again=index)
def add_key() -> str:
    _in_public_mode()
    return index(workspaces.add_key(home(), caller().workspace))


@blueprint.post("/workspace/revoke")
@rules(again=index)
def revoke() -> Any:
    _in_public_mode()
    workspaces.revoke_other_keys(home(), caller().workspace, g.key)
    return go(url_for(".index"))


@blueprint.post("/workspace/open")
@rules(cost=10, again=index)
def enter() -> Any:
    _in_public_mode()
    key = request.form.get("key", "").strip()
    if not (workspace := workspaces.open_with(home(), key)):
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
    if g.workspace:
        workspaces.erase(home(), g.workspace)
    set_cookie(COOKIE, "")
    return go(url_for(".index"))


@blueprint.post("/language")
def switch_language() -> Any:
    if (chosen := request.form.get("language")) in LANGUAGES:
        set_cookie("language", chosen)
    back = request.form.get("back", "")
    return go(back if re.fullmatch(r"/(?!/)[\w/?&=.-]*", back, re.ASCII) else "/")
