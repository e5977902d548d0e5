"""Files that are not read: damaged ones, and known formats, refused by name so that no markup is learned as prose."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import NamedTuple

from nextword.interface.messages import Problem, excerpt, message
from nextword.interface.messages import translatable as _

_LONGEST_NAME = 200  # characters of a file's name in a message
_CONVERT = _("Save or convert it to plain text, Word or PDF.")


class _Unread(NamedTuple):
    name: str
    suffixes: str
    start: bytes | None  # a pattern for the first bytes
    advice: str = _CONVERT


_UNREAD = [
    _Unread(
        "LaTeX", ".tex .latex .bib", rb"(?:\s*%.*)*\s*\\documentclass", _("Add the PDF, or convert it with pandoc.")
    ),
    _Unread("Jupyter", ".ipynb", None, _("Export it as Markdown.")),
    _Unread(
        "XML",
        ".xml .tei .svg .fb2 .tmx .xliff .fodt .opml .rss",
        rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml|<[\w:]+ [^<>]*xmlns)",
    ),
    _Unread(
        "CoNLL-U",
        ".conllu .conll",
        rb"# (?:sent_id|newdoc|global\.columns)",
        _("Keep only its “# text” lines, without those words."),
    ),
    _Unread("Outlook", ".msg .pst .ost", rb"!BDN", _("Export the mail as mbox or eml.")),
    _Unread("Office 97", ".doc .ppt .wps", rb"\xd0\xcf\x11\xe0", _("Save it in the newer format, such as .docx.")),
    _Unread("Parquet", ".parquet .arrow .feather", rb"PAR1|ARROW1", _("Export it as CSV or JSON Lines.")),
    _Unread("KenLM", ".klm", rb"mmap lm http", _("Use the ARPA file that it was built from.")),
    _Unread(
        "7z, RAR, Zstandard", ".7z .rar .zst", rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd", _("Unpack it, or pack it as zip.")
    ),
    _Unread("MHTML", ".mht .mhtml", None, _("Save the page as HTML.")),
    _Unread("MicroDVD, SAMI, LRC", ".sub .smi .sami .lrc", None, _("Convert it to SRT.")),
    _Unread("Kindle", ".mobi .azw .azw3", None, _("Convert it to EPUB.")),
    _Unread("vCard, iCalendar", ".vcf .ics", rb"BEGIN:VC(?:ARD|ALENDAR)", _("It holds no prose.")),
]
_AS_JSON = _("Export the chat again, as JSON.")
_AS_TABLE = _("Put your own messages in a table or a text file.")
# Exports of chats that would be read as prose, with their senders and times: a pattern for the start, and the advice.
_UNREAD_CHATS = {
    "Telegram HTML": (r"(?s)\s*<!DOCTYPE html>.*<title>Exported Data</title>.*page_wrap", _AS_JSON),
    "Discord HTML": (
        r"(?s)\s*<!DOCTYPE html>.*(?:DiscordChatExporter|chatlog__|font-family: ?\"?(?:gg sans|Whitney))",
        _AS_JSON,
    ),
    "Messenger, Instagram HTML": (r"(?s)\s*<html.*<base href=\"(?:\.\./)+\".*\._[\w-]{4}\b", _AS_JSON),
    "QQ MHTML": (r"(?s)From: ?<Save by Tencent MsgMgr>", _("Export the chat again, as text.")),
    "LINE for computers": (
        r"\d{4}\.\d\d\.\d\d \D{2,12}\n\d\d:\d\d \S.*\n",
        _("Export the chat from the phone’s app."),
    ),
    "KakaoTalk": (r"(?:.*카카오톡 대화|.*KakaoTalk Chats|Talk_[\d. :-]+\.txt).*\n.*:.*\d{4}", _AS_TABLE),
    "Google Chat": (r'(?s)\s*\{\s*"messages":.*"creator":.*"created_date":', _AS_TABLE),
    "Skype, Teams": (r'(?s)\s*\{\s*"userId":.*"exportDate":.*"conversations":', _AS_TABLE),
}


def shortened(name: str) -> str:
    """A file's name, as messages and accounts show it."""
    return excerpt(name, _LONGEST_NAME)


def encrypted(name: str) -> Problem:
    return Problem("encrypted", "%(name)s is encrypted. Save a copy without a password.", name=shortened(name))


def unread(shown: str, kind: str, advice: str = _CONVERT) -> Problem:
    return Problem(
        "unread_format",
        "%(name)s is in a format that is not read: %(kind)s. %(advice)s",
        name=shown,
        kind=kind,
        advice=message(advice),
    )


def refuse_unread(shown: str, name: str, head: bytes, tokens: str = "word") -> None:
    """Raise if the suffix or the first bytes are those of a format that is not read."""
    suffix = PurePosixPath(name).suffix.lower()
    for known in _UNREAD:
        if suffix in known.suffixes.split():
            raise unread(shown, known.name, known.advice)
    if tokens == "space" and b"\0" not in head:  # text that is already tokenised may start with anything
        return
    for known in _UNREAD:
        if known.start and re.match(known.start, head):
            raise unread(shown, known.name, known.advice)


def refuse_chat(shown: str, head: str) -> None:
    for kind, (start, advice) in _UNREAD_CHATS.items():
        if re.match(start, head):
            raise unread(shown, kind, advice)


@contextmanager
def damage(name: str, kind: str) -> Iterator[None]:
    """Turn a parser's exception into a Problem. Parsers report damage with exceptions of every type."""
    try:
        yield
    except (Problem, MemoryError, ImportError, BrokenPipeError):
        raise
    except Exception as error:
        raise Problem(
            "damaged", "%(name)s is damaged, or is not a valid %(kind)s file.", name=name, kind=kind
        ) from error
