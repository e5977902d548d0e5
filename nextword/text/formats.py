"""The table of file formats. A reader turns a document into prose, one paragraph a line."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import PurePosixPath
from typing import NamedTuple

from nextword.interface.messages import message
from nextword.text.document import Document
from nextword.text.gutenberg import strip_gutenberg
from nextword.text.refusals import refuse_unread, unread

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


def _from(module: str, function: str) -> Reader:
    """A reader whose module, and so its library, is loaded only for a file that needs it."""
    return lambda document: getattr(import_module(f"nextword.text.{module}"), function)(document)


PLAIN = Format("text", ".txt", read_plain)
PDF = Format("PDF", ".pdf", _from("pdf", "read_pdf"))
CSV = Format("CSV", ".csv .tsv", _from("tables", "read_csv"))
EXCEL = Format("Excel", ".xlsx .xlsm .xls .ods", _from("tables", "read_excel"))
JSON = Format("JSON", ".json .jsonl .ndjson", _from("tables", "read_json"))
MBOX = Format("mbox", ".mbox .mbx", _from("correspondence", "read_mbox"))
EML = Format("eml", ".eml", _from("correspondence", "read_eml"))
WHATSAPP = Format("WhatsApp", "", _from("correspondence", "read_whatsapp"))
TELEGRAM = Format("Telegram", "", _from("correspondence", "read_telegram"))
HTML = Format("HTML", ".html .htm .xhtml", _from("markup", "read_html"))
WORD = Format("Word", ".docx .docm .dotx", _from("office", "read_word"))
SLIDES = Format("PowerPoint", ".pptx .ppsx", _from("office", "read_slides"))
OPEN_DOCUMENT = Format("OpenDocument", ".odt .odp .ott", _from("office", "read_open_document"))
RTF = Format("RTF", ".rtf", _from("office", "read_rtf"))
EPUB = Format("EPUB", ".epub", _from("markup", "read_epub"))
VTT = Format("WebVTT", ".vtt", _from("subtitles", "read_vtt"))
FORMATS = [
    PLAIN,
    Format("Markdown", ".md .markdown", _from("markup", "read_markdown")),
    HTML,
    PDF,
    WORD,
    OPEN_DOCUMENT,
    RTF,
    SLIDES,
    EPUB,
    MBOX,
    EML,
    WHATSAPP,
    TELEGRAM,
    Format("SRT", ".srt", _from("subtitles", "read_srt")),
    VTT,
    Format("ASS", ".ass .ssa", _from("subtitles", "read_ass")),
    Format("TTML", ".ttml .dfxp", _from("subtitles", "read_ass")),
    Format("SBV", ".sbv", _from("subtitles", "read_sbv")),
    CSV,
    EXCEL,
    JSON,
]
HEAD_BYTES = 4_000  # hold a table's header, or JSON's first key
_JSON_START = re.compile(r"""\s*(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:|\s*\[\s*"(?:[^"\\\n]|\\.)*"\s*,\s*\"""")
CHAT_TIME = (  # as WhatsApp starts a message
    r"\u200e?\[?\d{1,4}[./-]\d{1,2}[./-]\d{1,4},?\s(?:[上下]午|晚上|凌晨|中午|清晨)?\s?\d{1,2}[:.]\d\d(?:[:.]\d\d)?"
    r"(?:\s?[APap]\.?\s?[Mm]\.?)?(?:\]|\s[-–])[^\S\n]"
)
SENDER = r"([^:\n]{1,60}):[^\S\n]"
_TELEGRAM = r"""(?=.*"(?:messages|chats)":)(?=.*"type":\s*"(?:message|service)")(?=.*"(?:from|actor)":)"""
# What a file is by its start, whatever it is called.
_CERTAIN = [
    (r"%PDF-", PDF),
    (r"\{\\rtf", RTF),
    (rf"""(?s)\s*\{{(?!.*\}}\s*\n\{{)(?:{_TELEGRAM}|.*"about":\s*".{{0,200}}Telegram)""", TELEGRAM),  # not JSON Lines
]
# What a file is by its start, if its name says nothing.
_LIKELY = [
    (r"From \S+ .*\d\d:\d\d.*\n[\w-]+: ", MBOX),
    (r"(?i)(?:MIME-Version: 1|(?:Return-Path|Received|Delivered-To|From|Date): (?:(?=.*\S).*\n)+?Message-ID: )", EML),
    (rf"{CHAT_TIME}{SENDER}|(?:.*\n){{0,3}}{CHAT_TIME}.*\n{CHAT_TIME}{SENDER}", WHATSAPP),
    (r"WEBVTT\b", VTT),
    (r"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html)\b", HTML),
]
# A zip with this member is a document.
_PACKAGES = {"word/": WORD, "ppt/": SLIDES, "xl/workbook.xml": EXCEL, "META-INF/container.xml": EPUB}


def format_of(name: str) -> Format:
    suffix = PurePosixPath(name).suffix.lower()
    return next((known for known in FORMATS if suffix in known.suffixes.split()), PLAIN)


def format_for(document: Document, name: str, id_column: str | None = None) -> Format:
    """By its name. Standard input, pasted text and a `.txt` file may be anything, so there the content decides."""
    # NULs are dropped, so that UTF-16's ASCII reads as ASCII.
    head = document.data[:HEAD_BYTES].replace(b"\0", b"").decode("utf-8-sig", "ignore")
    if certain := next((known for start, known in _CERTAIN if re.match(start, head)), None):
        return certain
    if (named := format_of(name)) is not PLAIN:
        return named
    if _JSON_START.match(head) and not name.lower().endswith(".ipynb"):
        return JSON
    likely = next((known for start, known in _LIKELY if re.match(start, head)), None)
    if likely and document.options.tokens != "space":
        return likely
    refuse_unread(document.name, name, document.data[:HEAD_BYTES], document.options.tokens)
    if column := document.options.column or id_column:
        header = {cell.strip(' "\r').casefold() for cell in re.split("[,;|\t]", head.partition("\n")[0])}
        if not PurePosixPath(name).suffix or header & set(column.casefold().split(",")):
            return CSV
    return PLAIN


def package_format(name: str, members: list[str], kind: bytes) -> Format | None:
    """Of a zip; None if it is only an archive. `kind` is its member `mimetype`."""
    if b"opendocument." in kind:
        return EXCEL if b"spreadsheet" in kind else OPEN_DOCUMENT
    if not kind and not {"[Content_Types].xml", "Index/Document.iwa", "META-INF/container.xml"} & set(members):
        return None
    if found := next(
        (known for part, known in _PACKAGES.items() if any(each.startswith(part) for each in members)), None
    ):
        return found
    raise unread(name, PurePosixPath(name).suffix or "zip")
