"""The table of file formats. A reader turns a document into prose, one paragraph a line."""

import html
import io
import re
from collections.abc import Callable
from importlib import import_module
from pathlib import PurePosixPath
from typing import NamedTuple

from webapp.messages import message
from webapp.text.document import Document
from webapp.text.prose import line_joint, plain_prose, strip_gutenberg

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
    return text if document.options.tokens == "space" else plain_prose(without_gutenberg(document, text))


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
                runs_on = last and same_speaker and (at > 0 or line[0].islower() or last[-1] in ",，")
                parts += [line_joint(last, line) if runs_on else "\n", line]
                last = line
    return "".join(parts)


def _from(module: str, function: str) -> Reader:
    """A reader whose module, and so its library, is loaded only for a file that needs it."""
    return lambda document: getattr(import_module(f"webapp.text.{module}"), function)(document)


PLAIN = Format("text", ".txt", read_plain)
FORMATS = [
    PLAIN,
    Format("Markdown", ".md .markdown", _from("markup", "read_markdown")),
    Format("HTML", ".html .htm .xhtml", _from("markup", "read_html")),
    Format("PDF", ".pdf", _from("pdf", "read_pdf")),
    Format("Word", ".docx", read_word),
    Format("EPUB", ".epub", _from("markup", "read_epub")),
    Format("SRT", ".srt", read_srt),
    Format("WebVTT", ".vtt", read_vtt),
    Format("CSV", ".csv .tsv", _from("tables", "read_csv")),
    Format("Excel", ".xlsx .xlsm .xls .ods", _from("tables", "read_excel")),
    Format("JSON", ".json .jsonl .ndjson", _from("tables", "read_json")),
]


def format_of(name: str) -> Format:
    suffix = PurePosixPath(name).suffix.lower()
    return next((known for known in FORMATS if suffix in known.suffixes.split()), PLAIN)
