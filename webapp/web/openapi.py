"""The OpenAPI document and its page, made from the routes and from the classes of their options and answers."""

import re
from typing import Any

import msgspec
from flask import Blueprint, render_template

from nextword import __version__
from nextword.interface.messages import translatable as _
from nextword.interface.options import Options, options_of
from webapp.web import answers
from webapp.web.api import OPERATIONS, Operation
from webapp.web.language import translate

blueprint = Blueprint("openapi", __name__)

_EXTRA: dict[str, Any] = {
    "file": {"type": "array", "items": {"type": "string", "format": "binary"}, "description": _("One or more files.")},
    "text": {"type": "string", "description": _("The text itself.")},
    "name": {"type": "string", "description": _("What to call it.")},
    "texts": {
        "type": "array",
        "items": {"type": "string"},
        "description": _("Instead of text: each gets one of the rows."),
    },
    "valid": {
        "type": "string",
        "description": _("The id of a corpus of yours, to fit and stop on. In a form, a file."),
    },
    "test": {"type": "string", "description": _("The id of a corpus of yours, to measure on. In a form, a file.")},
    "vocabulary": {
        "anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}],
        "description": _("A list of words, or the id of a model. In a form, a file. All other words are unknown."),
    },
    "never": {"type": "array", "items": {"type": "string"}, "description": _("Words and phrases not to offer.")},
    "typist": {
        "type": "string",
        "description": _("Any name for one text field. Its later keys overtake earlier ones."),
    },
    "corpus": {"type": "string", "description": _("The id of a corpus."), "examples": ["textbook"]},
}


def _properties(options: type[Options] | None) -> dict[str, Any]:
    found = {}
    for name, spec in (options_of(options) if options else {}).items():
        found[name] = msgspec.json.schema(spec.annotation) | ({} if spec.default is None else {"default": spec.default})
    return found


def _content(answer: type, references: dict[type, Any]) -> dict[str, Any]:
    return {"*/*": {}} if answer is bytes else {"application/json": {"schema": references[answer]}}


def _parameters(route: Operation) -> list[dict[str, Any]]:
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"<(\w+)>", route.path)
    ]
    if (route.method, route.path) == ("DELETE", "/api/corpora/<corpus>"):
        parameters.append({"name": "models", "in": "query", "schema": {"type": "string", "enum": ["delete"]}})
    if route.path == "/api/corpora/<corpus>/texts":
        parameters.append({"name": "page", "in": "query", "schema": {"type": "integer", "minimum": 1}})
    return parameters


def _request_body(fields: dict[str, Any]) -> dict[str, Any]:
    properties = {
        name: {**field, "description": translate(field.get("description", ""))} for name, field in fields.items()
    }
    schema = {"type": "object", "properties": properties, "required": ["corpus"] if "corpus" in fields else []}
    kind = "multipart/form-data" if "file" in fields else "application/json"
    return {"required": True, "content": {kind: {"schema": schema}}}


def _operation(route: Operation, references: dict[type, Any]) -> dict[str, Any]:
    success: dict[str, Any] = {"description": "Done"}
    if route.answer:
        success = {"description": route.answer.__name__, "content": _content(route.answer, references)}
    failure = {"description": "Error", "content": _content(answers.Error, references)}
    operation: dict[str, Any] = {
        "summary": translate(route.summary),
        "parameters": _parameters(route),
        "responses": {str(route.status): success, "default": failure},
    }
    fields = {name: _EXTRA[name] for name in route.extra} | _properties(route.options)
    if fields:
        operation["requestBody"] = _request_body(fields)
    return operation


@blueprint.get("/api/openapi.json")
def document() -> Any:
    classes = [
        answers.Error,
        *dict.fromkeys(each.answer for each in OPERATIONS if each.answer and each.answer is not bytes),
    ]
    pointers, schemas = msgspec.json.schema_components(classes, ref_template="#/components/schemas/{name}")
    references = dict(zip(classes, pointers, strict=True))
    paths: dict[str, dict[str, Any]] = {}
    for route in OPERATIONS:
        path = route.path.replace("<", "{").replace(">", "}")
        paths.setdefault(path, {})[route.method.lower()] = _operation(route, references)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Nextword", "version": __version__},
        "security": [{}, {"key": []}],
        "paths": paths,
        "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}, "schemas": schemas},
    }


@blueprint.get("/docs")
def page() -> str:
    return render_template("api.html", document=document())
