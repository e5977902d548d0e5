"""The table of file formats. A reader turns a document into prose, one paragraph a line."""

import html
import io
import re
from collections.abc import Callable
from importlib import import_module
from pathlib import PurePosixPath
from typing import NamedTuple

from nextword.interface.messages import message
from nextword.text.document import Document
from nextword.text.gutenberg import strip_gutenberg
from nextword.text.wrapping import line_joint

Reader = Callable[[Document], str]


class Format(NamedTuple):
    name: str
    suffixes: str
    read: Reader


def without_gutenberg(document: Document, text: str) -> str:
    body = strip_gutenberg(text)
    if len(body) < len(text):
        document.left_out.append(message("Project Gutenberg’s header and licence"))
    return body


def read_plain(document: Document) -> str:
    text = document.decode()
    return document.unwrap(text if document.options.tokens == "space" else without_gutenberg(document, text))


def read_word(document: Document) -> str:
    import docx

    body = docx.Document(io.BytesIO(document.data)).element.body
    # Text boxes are stored twice, the second time as a fallback; field codes and deletions are not `w:t`.
    paragraphs = body.xpath(".//w:p[not(ancestor::*[local-name()='Fallback'])]")
    runs = "./w:r | ./*[not(self::w:del or self::w:moveFrom)]/w:r | ./w:sdt/w:sdtContent/w:r"
    return "\n".join("".join(run.text for run in paragraph.xpath(runs)) for paragraph in paragraphs)


def read_srt(document: Document) -> str:
    import pysubs2

    return _cues(document, [cue.plaintext for cue in pysubs2.SSAFile.from_string(document.decode(), "srt")])


def read_vtt(document: Document) -> str:
    import webvtt

    return _cues(document, [html.unescape(cue.text) for cue in webvtt.from_string(document.decode()).captions])


def _cues(document: Document, cues: list[str]) -> str:
    """A sentence may run over several lines and cues; a dash or a capital starts a new one."""
    document.left_out.append(message("timestamps and cue numbers"))
    parts, last = [], ""
    for cue in cues:
        for at, raw in enumerate(cue.split("\n")):
            if line := re.sub(r"^(?:[-–—♪]|\.\.\.|…)\s*", "", raw.strip()):
                same_speaker = raw.lstrip()[0] not in "-–—"
                runs_on = same_speaker and (at > 0 or line[0].islower() or last.endswith((",", "，")))
                if last and {"auto": runs_on, "keep": False, "join": True}[document.options.lines]:
                    parts += [line_joint(last, line), line]
                    document.joined_lines += 1
                else:
                    parts += ["\n", line]
                last = line
    return "".join(parts)


def _from(module: str, function: str) -> Reader:
    """A reader whose module, and so its library, is loaded only for a file that needs it."""
    return lambda document: getattr(import_module(f"nextword.text.{module}"), function)(document)


PLAIN = Format("text", ".txt", read_plain)
PDF = Format("PDF", ".pdf", _from("pdf", "read_pdf"))
CSV = Format("CSV", ".csv .tsv", _from("tables", "read_csv"))
EXCEL = Format("Excel", ".xlsx .xlsm .xls .ods", _from("tables", "read_excel"))
JSON = Format("JSON", ".json .jsonl .ndjson", _from("tables", "read_json"))
FORMATS = [
    PLAIN,
    Format("Markdown", ".md .markdown", _from("markup", "read_markdown")),
    Format("HTML", ".html .htm .xhtml", _from("markup", "read_html")),
    PDF,
    Format("Word", ".docx", read_word),
    Format("EPUB", ".epub", _from("markup", "read_epub")),
    Format("SRT", ".srt", read_srt),
    Format("WebVTT", ".vtt", read_vtt),
    CSV,
    EXCEL,
    JSON,
]
_JSON_START = re.compile(r"""\s*(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:|\s*\[\s*"(?:[^"\\\n]|\\.)*"\s*,\s*\"""")
_HEAD_BYTES = 4_000  # hold a table's header, or JSON's first key


def format_of(name: str) -> Format:
    suffix = PurePosixPath(name).suffix.lower()
    return next((known for known in FORMATS if suffix in known.suffixes.split()), PLAIN)


def format_for(document: Document, name: str, id_column: str | None = None) -> Format:
    """By its name. Standard input, pasted text and a `.txt` file may be anything, so there the content decides."""
    if document.data.startswith(b"%PDF-"):
        return PDF
    if (named := format_of(name)) is not PLAIN:
        return named
    # NULs are dropped, so that UTF-16's ASCII reads as ASCII.
    head = document.data[:_HEAD_BYTES].replace(b"\0", b"").decode("utf-8-sig", "ignore")
    if _JSON_START.match(head):
        return JSON
    if column := document.options.column or id_column:
        header = (cell.strip(' "\r').casefold() for cell in re.split("[,;|\t]", head.partition("\n")[0]))
        if not PurePosixPath(name).suffix or column.casefold() in header:
            return CSV
    return PLAIN
