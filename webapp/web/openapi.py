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


def _operation(route: Operation, references: dict[type, Any]) -> dict[str, Any]:
    answer: dict[str, Any] = {"description": route.answer.__name__ if route.answer else "Done"}
    answer |= {"content": _content(route.answer, references)} if route.answer else {}
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"<(\w+)>", route.path)
    ]
    if (route.method, route.path) == ("DELETE", "/api/corpora/<corpus>"):
        parameters.append({"name": "models", "in": "query", "schema": {"type": "string", "enum": ["delete"]}})
    if route.path == "/api/corpora/<corpus>/texts":
        parameters.append({"name": "page", "in": "query", "schema": {"type": "integer", "minimum": 1}})
    told: dict[str, Any] = {"summary": translate(route.summary), "parameters": parameters}
    failure = {"description": "Error", "content": _content(answers.Error, references)}
    told["responses"] = {str(route.status): answer, "default": failure}
    if fields := {name: _EXTRA[name] for name in route.extra} | _properties(route.options):
        properties = {
            name: {**field, "description": translate(field.get("description", ""))} for name, field in fields.items()
        }
        body = {"type": "object", "properties": properties, "required": ["corpus"] if "corpus" in fields else []}
        kind = "multipart/form-data" if "file" in fields else "application/json"
        told["requestBody"] = {"required": True, "content": {kind: {"schema": body}}}
    return told


@blueprint.get("/api/openapi.json")
def document() -> Any:
    classes = [
        answers.Error,
        *dict.fromkeys(each.answer for each in OPERATIONS if each.answer and each.answer is not bytes),
    ]
    pointers, schemas = msgspec.json.schema_components(classes, ref_template="#/components/schemas/{name}")
    references, paths = dict(zip(classes, pointers, strict=True)), dict[str, dict[str, Any]]()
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
