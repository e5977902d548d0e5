"""Answers that are files."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from urllib.parse import quote

import msgspec
from flask import Response, send_file

from nextword.evaluation.scoresheet import Scoresheet
from webapp.services import items, opened
from webapp.services.items import Item
from webapp.web.context import home
from webapp.web.display import csv_text

_TYPES = {".csv": "text/csv", ".json": "application/json"}
_COLUMNS = ("text", "perplexity", "perplexity_known", "log10", "token_count", "unknown_count")


def attachment(content: Path | Iterable[bytes] | Iterable[str], name: str) -> Response:
    kind = _TYPES.get(Path(name).suffix, "application/octet-stream")
    response = (
        send_file(content, kind, conditional=False) if isinstance(content, Path) else Response(content, mimetype=kind)
    )
    plain = re.sub(r"[^A-Za-z0-9.]+", "-", name).strip("-")
    response.headers["Content-Disposition"] = (
        f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
    )
    return response


def of_report(report: Item, suffix: str) -> Response:
    if suffix not in (("json", "csv") if report.task == "score" else ("json",)):
        raise items.missing("report")
    name = f"{report.task}.{suffix}"
    if report.task != "score":
        return attachment(opened.path_of(home(), report), name)
    sheet = opened.scoresheet(home(), report)
    if suffix == "json":
        return attachment(_json(sheet), name)
    rows = (
        [at, *(getattr(sentence, name) for name in _COLUMNS)]
        for at, sentence in enumerate(sheet.sentences(most_tokens=0), 1)
    )
    return attachment(csv_text(chain([("position", *_COLUMNS)], rows)), name)


def _json(sheet: Scoresheet) -> Iterator[bytes]:
    """What `score` answers, a sentence at a time."""
    yield msgspec.json.encode(sheet.about.figures).removesuffix(b"}") + b',"sentences":['
    for at, sentence in enumerate(sheet.sentences()):
        yield (b"," if at else b"") + msgspec.json.encode(sentence)
    yield b"]}"
