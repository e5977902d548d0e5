"""Answers that are files."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from flask import Response, send_file

from webapp.lm.scoresheet import Scoresheet
from webapp.services import items, opened
from webapp.services.items import Item
from webapp.web.context import home
from webapp.web.display import csv_text

_TYPES = {".csv": "text/csv", ".json": "application/json"}
_PIECE = 10_000  # tokens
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
    rows = ([at, *map(sentence.get, _COLUMNS)] for at, sentence in enumerate(sheet.sentences(most_tokens=0), 1))
    return attachment(csv_text(chain([("position", *_COLUMNS)], rows)), name)


def _json(sheet: Scoresheet) -> Iterator[str]:
    """What `score` answers, in pieces: one sentence may have millions of tokens."""
    dump = json.JSONEncoder(ensure_ascii=False).encode
    yield dump(sheet.about["figures"])[:-1] + ', "sentences": ['
    end = 0
    for sentence in sheet.sentences(most_tokens=0):
        first, end = end, end + sentence["token_count"]
        for start in range(first, end, _PIECE):
            opening = ", " * bool(first) + dump(sentence)[:-1] + ', "tokens": [' if start == first else ", "
            yield opening + dump(sheet.tokens(start, min(start + _PIECE, end)))[1:-1] + "]}" * (start + _PIECE >= end)
    yield "]}"
