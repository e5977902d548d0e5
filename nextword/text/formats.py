"""The table of file formats. A reader turns a document into prose, one paragraph a line."""

import codecs
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from nextword.interface.messages import message
from nextword.text.chats import stamps
from nextword.text.document import Document, without_colours
from nextword.text.gutenberg import strip_gutenberg
from nextword.text.listing import runs_in
from nextword.text.refusals import refuse_chat, refuse_unread, unread
from nextword.text.senders import Letter

Reader = Callable[[Document], str | Iterator[Letter]]


class Format(NamedTuple):
    name: str
    suffixes: str
    read: Reader
    app: str = ""  # set for mail and chats, whose readers give letters and not prose
    start: str = ""  # a pattern for the first bytes of a chat
    is_json: bool = False


def without_gutenberg(document: Document, text: str) -> str:
    body = strip_gutenberg(text)
    if len(body) < len(text):
        document.left_out.append(message("Project Gutenberg’s header and licence"))
    return body


def read_plain(document: Document) -> str:
    text = document.decode()
    return document.unwrap(text if document.options.tokens == "space" else without_gutenberg(document, text))


def _from(module: str, function: str) -> Callable[[Document], Any]:
    """A reader whose module, and so its library, is loaded only for a file that needs it."""
    return lambda document: getattr(import_module(f"nextword.text.{module}"), function)(document)


PLAIN = Format("text", ".txt", read_plain)
PDF = Format("PDF", ".pdf", _from("pdf", "read_pdf"))
CSV = Format("CSV", ".csv .tsv", _from("tables.cells", "read_csv"))
EXCEL = Format("Excel", ".xlsx .xlsm .xls .ods", _from("tables.cells", "read_excel"))
JSON = Format("JSON", ".json .jsonl .ndjson", _from("tables.cells", "read_json"))
MBOX = Format("mbox", ".mbox .mbx", _from("mail.reader", "read_mbox"), "mail")
EML = Format("eml", ".eml", _from("mail.reader", "read_eml"), "mail")
HTML = Format("HTML", ".html .htm .xhtml", _from("markup", "read_html"))
WORD = Format("Word", ".docx .docm .dotx", _from("office", "read_word"))
SLIDES = Format("PowerPoint", ".pptx .ppsx", _from("office", "read_slides"))
OPEN_DOCUMENT = Format("OpenDocument", ".odt .odp .ott", _from("office", "read_open_document"))
RTF = Format("RTF", ".rtf", _from("rtf", "read_rtf"))
EPUB = Format("EPUB", ".epub", _from("markup", "read_epub"))
VTT = Format("WebVTT", ".vtt", _from("subtitles", "read_vtt"))


def _text_chat(app: str, module: str, function: str, start: str) -> Format:
    return Format(app, "", _from(f"chats.{module}", function), app, f"(?m){start}")


def _json_chat(app: str, function: str, opening: str, *signs: str) -> Format:
    """A chat whose JSON starts with the bracket `opening`, matches each of `signs`, and is not JSON Lines."""
    start = rf"(?s)\s*\{opening}(?!.*\}}\s*\n\{{)" + "".join(f"(?=.*{sign})" for sign in signs)
    return Format(app, "", _from("chats.structured", function), app, start, is_json=True)


_LINES_ABOVE = r"(?:.*\n){0,12}?"  # the lines that may come before a chat's first message
CHATS = [
    _text_chat("Discord", "plain", "read_discord", r"={20,}\nGuild: "),
    _text_chat("QQ", "plain", "read_qq", rf"{_LINES_ABOVE}={{20,}}\n.+\n={{20,}}\n\n{stamps.QQ_START}"),
    _text_chat("LINE", "plain", "read_line", rf"{_LINES_ABOVE}{stamps.LINE_DAY}\n{stamps.LINE_START}"),
    _text_chat(
        "WhatsApp",
        "whatsapp",
        "read",
        # A group's chat opens with a notice for each member.
        rf"\s*(?:(?:.*\n){{0,3}}?(?:(?>{stamps.WHATSAPP_STAMP}).*+\n++)+?)??{stamps.WHATSAPP_STAMP}{stamps.WHATSAPP_SENDER}",
    ),
    _json_chat(
        "Telegram",
        "read_telegram",
        "{",
        '"(?:messages|chats)":',
        r'"type":\s*"(?:message|service)"',
        '"(?:from|actor)":',
    ),
    _json_chat("Telegram", "read_telegram", "{", r'"about":\s*".{0,200}Telegram'),
    _json_chat(
        "Messenger, Instagram",
        "read_meta",
        "{",
        # A large group's list of participants fills the head.
        r'(?:"sender_name":.*"timestamp_ms":|"threadName":'
        r'|"participants":\s*\[\s*\{\s*"name":\s*"[^"]*"\s*\}[^\]]*\Z)',
    ),
    _json_chat(
        "Slack",
        "read_slack",
        "[",
        r'(?:"ts":\s*"\d{9,10}\.\d{6}"|"client_msg_id":)',
        r'(?:"type":\s*"message"|"user":)',
    ),
    _json_chat("Discord", "read_discord", "{", r'"guild":\s*\{', r'"channel":\s*\{', '"messages":'),
    _json_chat("Discord", "read_discord", "[", '"ID":', '"Timestamp":', '"Contents":'),
]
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
    *{chat.name: chat for chat in CHATS}.values(),
    Format("SRT", ".srt", _from("subtitles", "read_srt")),
    VTT,
    Format("ASS", ".ass .ssa", _from("subtitles", "read_ass")),
    Format("TTML", ".ttml .dfxp", _from("subtitles", "read_ass")),
    Format("SBV", ".sbv", _from("subtitles", "read_sbv")),
    CSV,
    EXCEL,
    JSON,
]
HEAD_BYTES = 4_000  # enough to hold a table's header, or JSON's first key
_JSON_START = re.compile(r"""\s*(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:|\s*\[\s*"(?:[^"\\\n]|\\.)*"\s*,\s*\"""")
_MBOX_START = r"From \S+ .*\d\d:\d\d.*\n[\w-]+:"
# Patterns for a file's start that decide its format, whatever its name.
_CERTAIN = [
    (r"%PDF-", PDF),
    (r"\{\\rtf", RTF),
    *((chat.start, chat) for chat in CHATS if chat.is_json),
]
# Patterns for a file's start that decide its format only if its suffix does not.
_LIKELY = [
    (_MBOX_START, MBOX),
    (r"(?i)(?:MIME-Version: 1|(?:Return-Path|Received|Delivered-To|From|Date): (?:(?=.*\S).*\n)+?Message-ID: )", EML),
    *((chat.start, chat) for chat in CHATS if not chat.is_json),
    (r"WEBVTT\b", VTT),
    (r"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html)\b", HTML),
]
# A zip with this member is a document.
_PACKAGES = {"word/": WORD, "ppt/": SLIDES, "xl/workbook.xml": EXCEL, "META-INF/container.xml": EPUB}


def format_of(name: str) -> Format:
    """The format that the name's suffix stands for, or else plain text."""
    suffix = PurePosixPath(name).suffix.lower()
    return next((known for known in FORMATS if suffix in known.suffixes.split()), PLAIN)


def format_for(document: Document, name: str, id_column: str | None = None) -> Format:
    """The format by name and content. Standard input, pasted text and a `.txt` file may hold anything."""
    head = _head_of(document.data)
    column = document.options.column or id_column
    is_tokenised = document.options.tokens == "space"
    if certain := _first_match(_CERTAIN, head):
        return certain
    if not column and not is_tokenised:
        refuse_chat(document.name, head)
    by_suffix = format_of(name)
    if by_suffix is not PLAIN:
        return by_suffix
    if _JSON_START.match(head) and not name.lower().endswith(".ipynb"):
        return JSON
    likely = None if is_tokenised else _first_match(_LIKELY, head)
    if likely:
        return likely
    refuse_unread(document.name, name, document.data[:HEAD_BYTES], document.options.tokens)
    return CSV if _is_table_with(column, name, head) else PLAIN


def _first_match(patterns: list[tuple[str, Format]], head: str) -> Format | None:
    return next((known for start, known in patterns if re.match(start, head)), None)


def is_mailbox(name: str, head: bytes) -> bool:
    """Thunderbird's and Apple Mail's mailboxes have no suffix, so the first lines are checked too."""
    return format_of(name) is MBOX or (not PurePosixPath(name).suffix and bool(re.match(_MBOX_START, _head_of(head))))


def _head_of(data: bytes) -> str:
    """The start of a file as text. NULs are dropped, so that the ASCII of any encoding reads as ASCII."""
    head = data[:HEAD_BYTES]
    is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = head.decode("utf-16" if is_utf16 else "utf-8-sig", "replace").replace("\0", "")
    return re.sub(r"(?<! ) *+(?:\r\n?|\n)", "\n", without_colours(text))


def _is_table_with(column: str | None, name: str, head: str) -> bool:
    """Whether the file's header has the column, or the file has no suffix and is laid out as a table."""
    if not column:
        return False
    from nextword.text.tables.layout import separator_of

    header = {cell.strip(' "').casefold() for cell in re.split("[,;|\t]", head.partition("\n")[0])}
    if header & {each.casefold() for each in runs_in(column)}:
        return True
    return not PurePosixPath(name).suffix and "\n" in head.strip() and separator_of(head)[0] != "\0"


def package_format(name: str, members: list[str], mimetype: bytes) -> Format | None:
    """The format of a zip that is one document, or None for an archive. `mimetype` is its member of that name."""
    if b"opendocument." in mimetype:
        return EXCEL if b"spreadsheet" in mimetype else OPEN_DOCUMENT
    if not mimetype and not {"[Content_Types].xml", "Index/Document.iwa", "META-INF/container.xml"} & set(members):
        return None
    for prefix, known in _PACKAGES.items():
        if any(member.startswith(prefix) for member in members):
            return known
    raise unread(name, PurePosixPath(name).suffix or "zip")
