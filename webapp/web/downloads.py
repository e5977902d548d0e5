"""Answers that are files."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import msgspec
from flask import Response, send_file

from nextword.api.files import rowsheet, scoresheet
from nextword.interface.messages import Problem, excerpt
from nextword.results import Row
from webapp.services import opened
from webapp.services.items import Item
from webapp.web.context import home
from webapp.web.display import csv_text

_TYPES = {".csv": "text/csv", ".json": "application/json", ".zip": "application/zip"}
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


def of_report(report: Item, suffix: str, by: str | None, descending: bool) -> Response:
    """A report as a file. Its rows are sorted by the column `by`, or else are in the text's order."""
    suffixes = ("json", "csv") if report.task in ("score", "rows") else ("json",)
    if suffix not in suffixes:
        names = ", ".join(f"result.{each}" for each in suffixes)
        raise Problem("not_found", "This report can be downloaded only as %(names)s.", names=names)
    name = f"{PurePosixPath(report.name).stem[:80]}-{report.task}-{report.id[:4]}.{suffix}"
    if report.task == "rows":
        table = opened.rowsheet(home(), report)
        rows = table.rows(table.ordered(_one_of(rowsheet.ORDERINGS, by), descending))
        return attachment(_rows_json(rows) if suffix == "json" else _rows_csv(rows, "id" in report.options), name)
    if report.task != "score":
        return attachment([msgspec.json.encode(opened.report(home(), report))], name)
    sheet = opened.scoresheet(home(), report)
    places = sheet.ordered(_one_of(scoresheet.ORDERINGS, by), descending).tolist()
    if suffix == "json":
        return attachment(sheet.json(places), name)
    sentences = zip(places, sheet.sentences(places, most_tokens=0), strict=True)
    cells = ([at + 1, *(getattr(sentence, name) for name in _COLUMNS)] for at, sentence in sentences)
    return attachment(csv_text(chain([("position", *_COLUMNS)], cells)), name)


def _one_of(orderings: tuple[str, ...], by: str | None) -> str:
    if by and by not in orderings:
        raise Problem(
            "bad_option",
            "%(name)s must be one of %(choices)s, not “%(value)s”.",
            name="by",
            choices=", ".join(orderings),
            value=excerpt(by),
        )
    return by or "position"


def _rows_json(rows: Iterator[tuple[Row, str]]) -> Iterator[bytes]:
    yield b'{"rows":['
    batches = iter(lambda: [row for row, _ in islice(rows, 5_000)], [])
    yield from scoresheet.with_commas(msgspec.json.encode(some)[1:-1] for some in batches)
    yield b"]}"


def _rows_csv(rows: Iterator[tuple[Row, str]], with_ids: bool) -> Iterator[str]:
    names = [name for name in Row.__struct_fields__ if with_ids or name != "id"]
    return csv_text(chain([(*names, "text")], ([*(getattr(row, name) for name in names), text] for row, text in rows)))
