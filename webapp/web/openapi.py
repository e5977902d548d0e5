"""The OpenAPI document and its page, made from the routes and the option tables."""

import re
from importlib.metadata import version
from typing import Any

from flask import Blueprint, render_template

from webapp.messages import translatable as _
from webapp.options import Option, options_of
from webapp.web.api import OPERATIONS, Operation
from webapp.web.language import translate

blueprint = Blueprint("openapi", __name__)

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array"}
_EXTRA = {
    "file": {"type": "array", "items": {"type": "string", "format": "binary"}, "description": _("One or more files.")},
    "text": {"type": "string", "description": _("The text itself.")},
    "name": {"type": "string", "description": _("What to call it.")},
    "corpus": {"type": "string", "description": _("The id of a corpus."), "examples": ["textbook"]},
}


def _schema(shape: Any) -> dict[str, Any]:
    """A schema from a sketch: a type, a list of one shape, or a dict whose optional keys end in “?”."""
    if isinstance(shape, list):
        return {"type": "array", "items": _schema(shape[0])}
    if isinstance(shape, dict):
        properties = {name.rstrip("?"): _schema(member) for name, member in shape.items()}
        return {"type": "object", "properties": properties, "required": [name for name in shape if name[-1] != "?"]}
    return {"type": _TYPES.get(shape) or ["number", "null"]}


_FIGURE = float | None
_VALUE = {"probability?": float, "score?": float}
_FIGURES = {
    "perplexity": _FIGURE,
    "perplexity_known": _FIGURE,
    "log10": _FIGURE,
    "token_count": int,
    "unknown_count": int,
}
_FIGURES |= {"zero?": {"count": int, "ngram": [str]}, "measure?": str, "joined_lines?": int}
_ERROR = {"code": str, "message": str}
_ITEM = {"id": str, "name": str, "state": str, "builtin": bool, "options": {}, "bytes": int, "place?": int}
_ITEM |= {"progress?": {"stage": str, "fraction": _FIGURE}, "error?": _ERROR}
_RANKED = [{"token": str, "word": str, **_VALUE, "parts?": [{"part": str, "weight": float, "probability": float}]}]
_SUGGESTION = {"word": str, "replace": int, "insert": str, **_VALUE, "match": str, "space": bool}
_ANSWERS = {
    "Health": {"ok": bool},
    "Key": {"key": str},
    "Error": {"error": _ERROR},
    "Item": _ITEM,
    "Items": {"items": [_ITEM]},
    "Matches": {"count": int, "matches": [{"before": str, "match": str, "after": str}]},
    "Predict": {"predictions": _RANKED, "rest?": float, "unseen_context?": [str]},
    "Complete": {"suggestions": [_SUGGESTION], "phrase": str, "tokens": str},
    "Score": {
        **_FIGURES,
        "sentences?": [{"text": str, **_FIGURES, "tokens": [{"token": str, **_VALUE, "known": bool}]}],
    },
    "Evaluate": {
        **_FIGURES,
        "bits_per_character": _FIGURE,
        "context": str,
        **dict.fromkeys(("top1", "top3", "top5", "keystroke_savings"), float),
    },
    "Generate": {"text": str, "continuation": str, "stopped": str},
    "Explain": {
        "token": str,
        "known": bool,
        **_VALUE,
        "rank": _FIGURE,
        "expected": _RANKED,
        "ngram?": {},
        "nnlm?": {},
        "parts?": [{}],
    },
    "Neighbours": {"neighbours": [{"word": str, "similarity": float}]},
}


def _property(spec: Option) -> dict[str, Any]:
    limits: dict[type, dict[str, Any]] = {str: {"maxLength": spec.high}, list: {"items": {"type": "string"}}}
    bounds = limits.get(spec.type, {"minimum": spec.low, "maximum": spec.high})
    told = {"type": _TYPES[spec.type], "description": spec.help, "default": spec.default, **bounds}
    return {
        name: value
        for name, value in {**told, "enum": spec.choices and list(spec.choices)}.items()
        if value is not None
    }


def _operation(route: Operation) -> dict[str, Any]:
    def content(name: str) -> dict[str, Any]:
        return (
            {"*/*": {}}
            if name == "File"
            else {"application/json": {"schema": {"$ref": f"#/components/schemas/{name}"}}}
        )

    answer = {"description": route.answer or "Done", **({"content": content(route.answer)} if route.answer else {})}
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": _schema(str)}
        for name in re.findall(r"<(\w+)>", route.path)
    ]
    if (route.method, route.path) == ("DELETE", "/api/corpora/<corpus>"):
        parameters.append({"name": "models", "in": "query", "schema": {"type": "string", "enum": ["delete"]}})
    told: dict[str, Any] = {"summary": translate(route.summary), "parameters": parameters}
    told["responses"] = {str(route.status): answer, "default": {"description": "Error", "content": content("Error")}}
    fields: dict[str, Any] = {name: _EXTRA[name] for name in route.extra}
    fields |= {name: _property(spec) for name, spec in (options_of(route.options) if route.options else {}).items()}
    if fields:
        properties = {name: {**field, "description": translate(field["description"])} for name, field in fields.items()}
        body = {"type": "object", "properties": properties, "required": ["corpus"] * ("corpus" in fields)}
        told["requestBody"] = {
            "required": True,
            "content": {"multipart/form-data" if "file" in fields else "application/json": {"schema": body}},
        }
    return told


@blueprint.get("/api/openapi.json")
def document() -> dict[str, Any]:
    paths: dict[str, dict[str, Any]] = {}
    for route in OPERATIONS:
        paths.setdefault(route.path.replace("<", "{").replace(">", "}"), {})[route.method.lower()] = _operation(route)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Nextword", "version": version("nextword")},
        "security": [{}, {"key": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": {name: _schema(shape) for name, shape in _ANSWERS.items()},
        },
    }


@blueprint.get("/docs")
def page() -> str:
    return render_template("api.html", document=document())
