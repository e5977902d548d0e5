"""The browser extension, and the page that says how to load it."""

import io
import zipfile
from pathlib import Path

from flask import Blueprint, Response, current_app, render_template

from webapp.web import downloads
from webapp.web.context import rules, visible

blueprint = Blueprint("extension", __name__)
_FOLDERS = {"extension": "", "client": "client"}  # of static/, each with its place in the archive


@blueprint.get("/extension")
def index() -> str:
    own = [model for model in visible("model") if not model.builtin and model.has_result]
    return render_template("extension.html", models=own)


@blueprint.get("/extension.zip")
@rules(cost=10, downloads=True)
def archive() -> Response:
    """The zip is the same for everyone: it holds neither an address nor a key."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as files:
        for name, place in _FOLDERS.items():
            folder = Path(str(current_app.static_folder), name)
            for path in sorted(folder.rglob("*.*")):
                files.write(path, place / path.relative_to(folder))
    return downloads.attachment([packed.getvalue()], "nextword-extension.zip")
